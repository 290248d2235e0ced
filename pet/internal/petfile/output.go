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
func WriteTogether(paths []string, fill func([]*bufio.Writer) error) (err error) {
	writers := make([]*bufio.Writer, len(paths))
	for i, path := range paths {
		if path == "" {
			continue
		}
		file, failure := atomicfile.Begin(path)
		if failure != nil {
			return failure
		}
		defer func() {
			if err == nil {
				err = file.Commit(true)
			} else {
				err = errors.Join(err, file.Discard())
			}
		}()
		writers[i] = bufio.NewWriterSize(file, 64<<10)
	}
	err = fill(writers)
	for i, w := range writers {
		// A writer keeps its error, which names only a temporary file.
		if w != nil && w.Flush() != nil {
			return atomicfile.Failure(paths[i], w.Flush())
		}
	}
	return err
}
