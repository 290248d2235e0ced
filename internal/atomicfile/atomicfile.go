// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is a path, and what fills it. The writer keeps its first error to be reported later, so
// Fill need not check its writes.
type File struct {
	Path string
	Fill func(*bufio.Writer) error
	// Create takes the place of Fill for a library that opens its file itself. It must write to the
	// path that it is given, where an empty file is.
	Create func(path string) error
}

func (file File) fill(f *os.File) error {
	if file.Create != nil {
		return file.Create(f.Name())
	}
	w := bufio.NewWriterSize(&eager{file: f}, 64<<10)
	return cmp.Or(file.Fill(w), w.Flush())
}

// Write creates or replaces the file at path with what fill writes. On any error the file is as it
// was.
func Write(path string, fill func(*bufio.Writer) error) error {
	return WriteAll(File{Path: path, Fill: fill})
}

// WriteAll is [Write] for each file in turn, up to the first error. It fills the next file while
// the disk takes the last, and the files still appear in their order.
func WriteAll(files ...File) error {
	published := make(chan error, 1)
	published <- nil
	for _, file := range files {
		// os.CreateTemp would make the file private, whatever the user's umask.
		temporary := filepath.Join(filepath.Dir(file.Path), ".sagitta-"+rand.Text()+".tmp")
		f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return errors.Join(<-published, failure(file.Path, err))
		}
		if err := file.fill(f); err != nil {
			return errors.Join(<-published, failure(file.Path, err), f.Close(), os.Remove(temporary))
		}
		before, next := published, make(chan error, 1)
		go func() { next <- publish(f, file.Path, before) }()
		published = next
	}
	return <-published
}

// eager keeps the disk busy while a file is being filled, so that little is left to wait for.
type eager struct {
	file    *os.File
	pending int
}

func (e *eager) Write(p []byte) (int, error) {
	const stride = 512 << 10
	n, err := e.file.Write(p)
	if e.pending += n; e.pending >= stride {
		e.pending = 0
		startWriteback(e.file)
	}
	return n, err
}

// publish gives a temporary file its path, if the files before it got theirs.
func publish(f *os.File, path string, before <-chan error) error {
	// Without Sync, a crash could keep the rename and lose the data.
	err := cmp.Or(f.Sync(), f.Close())
	if earlier := <-before; earlier != nil {
		return errors.Join(earlier, os.Remove(f.Name()))
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(failure(path, err), os.Remove(f.Name()))
	}
	return nil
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
