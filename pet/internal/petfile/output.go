package petfile

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// Prepare makes the folders of outputs, and refuses an output that is an input, a folder, or named twice.
// Empty paths are passed over.
func Prepare(outputs []string, inputs ...string) error {
	named := make(map[string]bool)
	for _, path := range outputs {
		if path == "" {
			continue
		}
		full, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if named[full] {
			return fmt.Errorf("%s is named for two outputs", path)
		}
		named[full] = true
		old, absent := os.Stat(path)
		if absent == nil && !old.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file, and would be replaced", path)
		}
		for _, input := range inputs {
			if info, err := os.Stat(input); absent == nil && err == nil && os.SameFile(info, old) {
				return fmt.Errorf("%s is an input, and would be replaced", path)
			}
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	return nil
}

// WriteTogether fills several files at once. If fill fails, none appears. An empty path has a nil writer.
func WriteTogether(paths []string, fill func([]*bufio.Writer) error) error {
	var (
		writers []*bufio.Writer
		failure error
		open    func(*bufio.Writer) error
	)
	// A file is open only inside the function that fills it, so the calls nest.
	next := func() error {
		switch n := len(writers); {
		case n == len(paths):
			filled := fill(writers)
			for i, w := range writers {
				if w == nil {
					continue
				}
				// A writer keeps its error, which names only a temporary file.
				if err := w.Flush(); err != nil {
					if e, ok := errors.AsType[*os.PathError](err); ok {
						err = e.Err
					}
					return fmt.Errorf("cannot write %s: %w", paths[i], err)
				}
			}
			return filled
		case paths[n] == "":
			return open(nil)
		default:
			return atomicfile.Write(paths[n], open)
		}
	}
	open = func(w *bufio.Writer) error {
		writers = append(writers, w)
		// The innermost error is the cause. The others only say that their files were given up.
		if err := next(); failure == nil {
			failure = err
		}
		return failure
	}
	if err := next(); failure == nil {
		return err
	}
	return failure
}
