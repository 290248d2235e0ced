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
	f, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("detgeom: %q is not a built-in detector (%s), and the %w",
			nameOrPath, strings.Join(names, ", "), fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("detgeom: %w", err)
	}
	defer func() { _ = f.Close() }() // only read
	return parse(nameOrPath, f)
}

// parse reads a detector file. The path is for messages and the default name.
func parse(path string, text io.Reader) (*Detector, error) {
	var doc document
	file, err := tomltext.Decode(path, text, maxFileSize, formatVersion, &doc)
	if err != nil {
		return nil, fmt.Errorf("detgeom: %w", err)
	}
	c := decoder{file: file}
	d := c.decode(&doc)
	if c.problem != nil {
		return nil, fmt.Errorf("detgeom: %s: %s", file.At(partsOf(c.problem.key)...), c.problem)
	}
	if d.Name == "" {
		d.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return d, nil
}
