package table

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
)

// A spool is a temporary file that holds unpacked data, for a reader that keeps going back in them.
type spool struct {
	*os.File
	// named says that the system would not remove the file while it is open.
	named bool
}

func newSpool(fill func(*bufio.Writer) error) (*spool, error) {
	f, err := os.CreateTemp("", "sagitta-*")
	if err == nil {
		s, w := &spool{f, os.Remove(f.Name()) != nil}, bufio.NewWriterSize(f, 64<<10)
		if err = cmp.Or(fill(w), w.Flush()); err == nil {
			return s, nil
		}
		s.close()
	}
	return nil, fmt.Errorf("cannot unpack it into a temporary file, to read its events out of order; unpack it, or set TMPDIR: %w", err)
}

// close loses nothing if it fails.
func (s *spool) close() {
	if s == nil {
		return
	}
	if _ = s.Close(); s.named {
		_ = os.Remove(s.Name())
	}
}
