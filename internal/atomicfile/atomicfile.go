// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write creates or replaces the file at path with what fill writes. On any error the file is as it
// was. The writer keeps its first error for Write to report, so fill need not check its writes.
func Write(path string, fill func(*bufio.Writer) error) error {
	// os.CreateTemp would make the file private, whatever the user's umask.
	temporary := filepath.Join(filepath.Dir(path), ".sagitta-"+rand.Text()+".tmp")
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return failure(path, err)
	}
	err = fillAndClose(f, fill)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(failure(path, err), os.Remove(temporary))
	}
	return nil
}

func fillAndClose(f *os.File, fill func(*bufio.Writer) error) error {
	w := bufio.NewWriterSize(f, 64<<10)
	err := fill(w)
	if err == nil {
		err = w.Flush()
	}
	if err == nil {
		// Without this, a crash could keep the rename and lose the data.
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return err
}

// failure names the file that was asked for in place of the temporary one.
func failure(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
