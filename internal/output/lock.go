package output

import (
	"cmp"
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A lock is a file that exists while it is held. The system frees that of a killed process.
type lock struct {
	*flock.Flock
	// void says that the file system has no locks, as Lustre unless it is mounted with them.
	void bool
}

var errHeld = errors.New("the lock is held")

func tryLock(path string) (*lock, error) {
	for {
		l := &lock{Flock: flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))}
		locked, err := l.TryLock()
		switch l.void = errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK); {
		case l.void:
			return l, nil
		case !locked:
			return nil, cmp.Or(err, errHeld)
		}
		// The last holder may have removed the file since it was opened here.
		opened, err := l.Stat()
		if named, _ := os.Stat(path); os.SameFile(opened, named) {
			return l, nil
		}
		if err := cmp.Or(err, l.Close()); err != nil {
			return nil, err
		}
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
		// A file that stays, as on Windows, locks nothing.
		_, _ = os.Remove(l.Path()), l.Close()
	}
}
