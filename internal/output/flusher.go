package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// A flusher waits for the disk while the run goes on.
type flusher struct {
	group sync.WaitGroup
	mu    sync.Mutex
	queue []string
	busy  int
	err   error
}

func (f *flusher) add(path string) {
	// A small file's wait would only hold up the next one's rename.
	const large = 256 << 10
	info, err := os.Stat(path)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.queue = append(f.queue, path); err == nil && info.Size() > large && f.busy < 2 {
		f.start()
	}
}

func (f *flusher) start() {
	f.busy++
	f.group.Go(f.work)
}

func (f *flusher) work() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.queue) > 0 {
		path := f.queue[0]
		f.queue = f.queue[1:]
		f.mu.Unlock()
		err := flush(path)
		f.mu.Lock()
		f.err = cmp.Or(f.err, err)
	}
	f.busy--
}

// wait must not overlap with add.
func (f *flusher) wait() error {
	// A journalling file system serves the waits that overlap with one commit.
	f.mu.Lock()
	for range min(len(f.queue), 16) {
		f.start()
	}
	f.mu.Unlock()
	f.group.Wait()
	return f.err
}

func flush(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows flushes no file that is only read
	if errors.Is(err, fs.ErrNotExist) {
		return nil // its reader has already taken it away
	}
	if err == nil {
		err = cmp.Or(file.Sync(), file.Close())
	}
	return atomicfile.Failure(path, err)
}
