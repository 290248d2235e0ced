package output

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// A lock is a file that exists while it is held. The system frees that of a killed process.
type lock struct {
	file *os.File
	// void says that the file system has no locks, as Lustre unless it is mounted with them.
	void bool
}

var errHeld = errors.New("the lock is held")

func tryLock(path string) (*lock, error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
		if err != nil {
			return nil, err
		}
		switch err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
		case errors.Is(err, syscall.EWOULDBLOCK):
			return nil, errors.Join(errHeld, f.Close())
		case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK):
			return &lock{file: f, void: true}, nil
		case err != nil:
			return nil, errors.Join(err, f.Close())
		}
		// The last holder may have removed the file since it was opened here.
		opened, err := f.Stat()
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(opened, named) {
			return &lock{file: f}, nil
		}
		_ = f.Close() // nothing was written
	}
}

func awaitLock(ctx context.Context, path string) (*lock, error) {
	for {
		if l, err := tryLock(path); !errors.Is(err, errHeld) {
			return l, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// release does nothing to a nil lock.
func (l *lock) release() {
	if l != nil {
		// A file that stays locks nothing.
		_, _ = os.Remove(l.file.Name()), l.file.Close()
	}
}
