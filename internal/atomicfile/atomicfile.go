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

// Write creates or replaces the file at path with what fill writes. On any error the file is as it
// was. The writer keeps its first error to be reported later, so fill need not check its writes.
func Write(path string, fill func(*bufio.Writer) error) error {
	p, err := Begin(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(p, 64<<10)
	if err := cmp.Or(fill(w), w.Flush()); err != nil {
		return errors.Join(Failure(path, err), p.Discard())
	}
	return p.Commit(true)
}

// A Pending file has a temporary name until it is committed.
type Pending struct {
	*os.File
	path string
}

// Begin starts a file that is written piece by piece.
func Begin(path string) (*Pending, error) {
	// os.CreateTemp would make the file private, whatever the user's umask.
	f, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".sagitta-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, Failure(path, err)
	}
	return &Pending{f, path}, nil
}

// Commit creates or replaces the file. On an error it is as it was. Without flush it does not wait
// for the disk, and a power cut may keep the name and lose the data.
func (p *Pending) Commit(flush bool) (err error) {
	if flush {
		err = p.Sync()
	}
	if err = cmp.Or(err, p.Close()); err == nil {
		err = os.Rename(p.Name(), p.path)
	}
	if err != nil {
		return errors.Join(Failure(p.path, err), os.Remove(p.Name()))
	}
	return nil
}

// Discard gives the file up.
func (p *Pending) Discard() error {
	_ = p.Close() // its contents no longer matter
	return os.Remove(p.Name())
}

// Failure names the file that was asked for in place of a temporary one. It passes nil on.
func Failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
