package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk begin on what was written so far. It is a hint: Sync reports failures.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
