package detgeom

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/sagitta-hep/sagitta/internal/tomltext"
)

// maxFileSize holds the largest field map, written with ample digits.
const maxFileSize = 4 << 20

// Load returns the built-in detector of that name, or else reads the TOML file at that path. The
// result is valid. An error in a file names the file and the line.
func Load(nameOrPath string) (*Detector, error) {
	names := builtinNames()
	if slices.Contains(names, nameOrPath) {
		return mustBuiltin(nameOrPath), nil
	}
	text, err := readFile(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("detgeom: %q is not a built-in detector (%s), and the %w",
			nameOrPath, strings.Join(names, ", "), fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("detgeom: %w", err)
	}
	return parse(nameOrPath, text)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s: a detector file holds at most %d MiB", path, maxFileSize>>20)
	}
	return text, err
}

// parse reads the text of a detector file. The path is for messages and the default name.
func parse(path string, text []byte) (*Detector, error) {
	failAt := func(line int, message string) (*Detector, error) {
		if line == 0 {
			return nil, fmt.Errorf("detgeom: %s: %s", path, message)
		}
		return nil, fmt.Errorf("detgeom: %s:%d: %s", path, line, message)
	}
	text = tomltext.Plain(text)

	lines, excess := indexLines(text)
	if excess != nil {
		return failAt(excess.line, excess.message)
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return failAt(line, "not valid TOML: "+strings.TrimPrefix(err.Error(), "toml: ")+adviceFor(text, line))
	}
	d, problem := decode(document)
	if problem != nil {
		return failAt(lines.of(problem.key), problem.String())
	}
	if d.Name == "" {
		d.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return d, nil
}
