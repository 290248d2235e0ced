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
	"strconv"
	"strings"
)

// A Source is where one event's files are.
type Source struct {
	// ID is the event's number.
	ID uint64
	// Hits, Truth and Particles are paths. The last two are empty where there is no such file.
	Hits, Truth, Particles string
}

var (
	hitsName    = regexp.MustCompile(`(?i)^(|.*[-_.])hits\.csv(?:\.gz)?$`)
	otherName   = regexp.MustCompile(`(?i)[-_.](truth|particles|cells|assignments|tracks)\.csv(?:\.gz)?$`)
	eventNumber = regexp.MustCompile(`(?i)event[-_]?(\d+)`)
)

// Find lists the events in any mix of folders, hits files and event prefixes, by rising number.
//
// An event's number follows "event" in the name of its hits file. Files without one take the lowest
// numbers that are free, in the order given. A file that is named twice counts once. Two files with
// one number are an error, since their results would overwrite each other, and so is an input that
// holds no event.
func Find(inputs ...string) ([]Source, error) {
	if len(inputs) == 0 {
		return nil, errors.New("eventio: no input")
	}
	var unnumbered []Source
	byID, seen := map[uint64]Source{}, map[string]bool{}
	for _, input := range inputs {
		paths, err := hitsFiles(input)
		if err != nil {
			return nil, fmt.Errorf("eventio: %w", err)
		}
		for _, path := range paths {
			key := identity(path)
			if seen[key] {
				continue
			}
			seen[key] = true
			s := sourceOf(path)
			match := eventNumber.FindStringSubmatch(filepath.Base(path))
			if match == nil {
				unnumbered = append(unnumbered, s)
				continue
			}
			if s.ID, err = strconv.ParseUint(match[1], 10, 64); err != nil {
				return nil, fmt.Errorf("eventio: %s: the event number does not fit 64 bits", path)
			}
			if other, taken := byID[s.ID]; taken {
				return nil, fmt.Errorf("eventio: %s and %s are both event %d; rename one, or run them apart",
					other.Hits, s.Hits, s.ID)
			}
			byID[s.ID] = s
		}
	}
	var free uint64
	for _, s := range unnumbered {
		for byID[free].Hits != "" {
			free++
		}
		s.ID = free
		byID[free] = s
	}
	sources := make([]Source, 0, len(byID))
	for _, s := range byID {
		sources = append(sources, s)
	}
	slices.SortFunc(sources, func(a, b Source) int { return cmp.Compare(a.ID, b.ID) })
	return sources, nil
}

// identity is the same for every path to one name in one folder. The name itself is not resolved:
// links to one file under several event numbers are several events.
func identity(path string) string {
	dir, name := filepath.Split(path)
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name)
}

// hitsFiles expands one input.
func hitsFiles(input string) ([]string, error) {
	info, err := os.Stat(input)
	if errors.Is(err, fs.ErrNotExist) {
		if path := cmp.Or(existing(input+"-hits.csv"), existing(input+"hits.csv")); path != "" {
			return []string{path}, nil
		}
		return nil, fmt.Errorf("%s is no folder, file or event prefix (there is no %s-hits.csv): %w",
			input, filepath.Base(input), fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if match := otherName.FindStringSubmatch(input); match != nil {
			return nil, fmt.Errorf("%s is an event's %s, not its hits; give its folder, hits file or prefix", input, match[1])
		}
		return []string{input}, nil
	}
	entries, err := os.ReadDir(input)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, e := range entries {
		// Hidden files include the "._" companions that macOS puts in archives.
		if e.IsDir() || strings.HasPrefix(e.Name(), ".") || !hitsName.MatchString(e.Name()) {
			continue
		}
		path := filepath.Join(input, e.Name())
		if plain, zipped := strings.CutSuffix(path, ".gz"); !zipped || existing(plain) != plain {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no file named *-hits.csv or *-hits.csv.gz", input)
	}
	return paths, nil
}

func sourceOf(hits string) Source {
	s := Source{Hits: hits}
	dir, name := filepath.Split(hits)
	if match := hitsName.FindStringSubmatch(name); match != nil {
		s.Truth = existing(dir + match[1] + "truth.csv")
		s.Particles = cmp.Or(existing(dir+match[1]+"particles_simulated.csv"),
			existing(dir+match[1]+"particles_initial.csv"), existing(dir+match[1]+"particles.csv"))
	}
	if s.Truth == "" && holdsTruth(hits) {
		s.Truth = hits
	}
	return s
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
