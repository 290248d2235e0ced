package eventio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const textEnding, binaryEnding = `\.(?:csv|tsv)(?:\.gz)?$`, `\.(?:root|parquet)$`

var (
	hitsName   = regexp.MustCompile(`(?i)^(|.*[-_.])(hits|simhits|spacepoints?|measurements)(?:` + textEnding + `|` + binaryEnding + `)`)
	binaryName = regexp.MustCompile(`(?i)` + binaryEnding)
	otherName  = regexp.MustCompile(`(?i)(?:^|[-_.])(truth|particles(?:_[a-z]+)?|cells|assignments|tracks|seeds)(?:` + textEnding + `|` + binaryEnding + `)`)
	// A folder gives its files of the first of these kinds that it has. ACTS writes an event as
	// several of them.
	folderNames = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(^|[-_.])(sim)?hits` + textEnding),
		regexp.MustCompile(`(?i)(^|[-_.])(sim)?hits` + binaryEnding),
		regexp.MustCompile(`(?i)(^|[-_.])spacepoints?` + textEnding),
		regexp.MustCompile(`(?i)(^|[-_.])measurements` + textEnding),
		regexp.MustCompile(`(?i)(^|[-_.])spacepoints?` + binaryEnding),
		binaryName,
	}
)

// hitsFiles expands one input.
func hitsFiles(input string) ([]string, error) {
	info, err := os.Stat(input)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return matchingFiles(input)
	case err != nil:
		return nil, err
	case info.IsDir():
		return folderFiles(input)
	}
	// A file named "tracks.root" may be anyone's. Ours have a prefix.
	name := filepath.Base(input)
	if match := otherName.FindStringSubmatch(name); match != nil && !strings.HasPrefix(name, match[1]) {
		return nil, fmt.Errorf("%s is an event's %s, not its hits; give its folder, hits file or prefix", input, match[1])
	}
	return []string{input}, nil
}

// matchingFiles expands an event prefix or a pattern.
func matchingFiles(input string) ([]string, error) {
	if path := cmp.Or(firstTable(input+"-", "hits", "simhits"), firstTable(input, "hits", "simhits")); path != "" {
		return []string{path}, nil
	}
	// A malformed pattern is a name that nothing has.
	if paths, _ := filepath.Glob(input); len(paths) > 0 {
		return paths, nil
	}
	return nil, fmt.Errorf("%s is no folder, file or event prefix (there is no %s-hits.csv): %w",
		input, filepath.Base(input), fs.ErrNotExist)
}

func folderFiles(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	// Hidden files include the "._" companions that macOS puts in archives.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.IsDir() || strings.HasPrefix(e.Name(), ".") || otherName.MatchString(e.Name())
	})
	for _, kind := range folderNames {
		for _, e := range entries {
			path := filepath.Join(dir, e.Name())
			if plain, zipped := strings.CutSuffix(path, ".gz"); kind.MatchString(e.Name()) && (!zipped || existing(plain) != plain) {
				paths = append(paths, path)
			}
		}
		if len(paths) > 0 {
			return paths, nil
		}
	}
	return nil, fmt.Errorf("%s holds no file named *-hits.csv or *-hits.csv.gz, no space points or measurements from ACTS, "+
		"and no ROOT or Parquet file of hits; files of other names can be given one by one", dir)
}

// sourceOf finds the files that belong with a hits file by their names.
func sourceOf(hits string) Source {
	s := Source{Hits: hits}
	dir, name := filepath.Split(hits)
	if match := hitsName.FindStringSubmatch(name); match != nil {
		prefix := dir + match[1]
		if !strings.HasSuffix(strings.ToLower(match[2]), "hits") && simHitsOf(prefix+simHitMapName) != "" {
			s.Truth = existing(prefix + simHitMapName)
		}
		s.Truth = cmp.Or(s.Truth, firstTable(prefix, "truth"))
		// ACTS's plain "particles" are those before simulation, without the secondaries.
		s.Particles = firstTable(prefix, "particles_simulated", "particles_simulation", "particles_initial", "particles")
	}
	if s.Particles == "" {
		s.Particles = particlesShard(dir, name)
	}
	return s
}

// particlesShard follows ColliderML and ACTS, which put Parquet files of hits and of particles in
// folders side by side, under the same name but for the word.
func particlesShard(dir, name string) string {
	dir = filepath.Clean(dir)
	if absolute, err := filepath.Abs(dir); err == nil && strings.Trim(filepath.Base(dir), ".") == "" {
		dir = absolute
	}
	for _, word := range []string{"tracker_hits", "simhits", "hits"} {
		if prefix, ok := strings.CutSuffix(dir, word); ok && strings.HasSuffix(name, ".parquet") {
			return existing(filepath.Join(prefix+"particles", strings.Replace(name, word, "particles", 1)))
		}
	}
	return ""
}

// firstTable returns the first file that there is with the prefix and one of the stems, or "".
func firstTable(prefix string, stems ...string) string {
	for _, stem := range stems {
		for _, ending := range []string{".csv", ".tsv", ".root", ".parquet"} {
			if path := existing(prefix + stem + ending); path != "" {
				return path
			}
		}
	}
	return ""
}

// existing returns the path, or else its gzipped twin, or "" if there is neither.
func existing(path string) string {
	for _, p := range []string{path, path + ".gz"} {
		if _, err := os.Stat(p); err == nil {
			return p
		}
	}
	return ""
}
