package nvrtc

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// CacheDir is the folder of compiled kernels: SAGITTA_CACHE, or else one in the user's cache.
func CacheDir() (string, error) {
	if dir := os.Getenv("SAGITTA_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "sagitta"), err
}

// Cubin is [Compiler.Compile] through a cache on disk, which processes may share. A cache that
// cannot be read or written costs only time: batch jobs often have no home folder.
func (c *Compiler) Cubin(source string, arch int) ([]byte, error) {
	dir, noCache := CacheDir()
	key := sha256.Sum256(fmt.Appendln(nil, c.path, c.Major, c.Minor, options(arch), prelude, source))
	path := filepath.Join(dir, fmt.Sprintf("%x.cubin", key))
	if noCache == nil {
		if cubin, ok := readEntry(path); ok {
			return cubin, nil
		}
	}
	out, err := c.Compile(source, arch)
	if err == nil && noCache == nil {
		_ = writeEntry(path, out.Cubin)
	}
	return out.Cubin, err
}

// An entry ends in a checksum, because the driver is not told a cubin's length, and would read
// past the end of one that was cut short.
func readEntry(path string) (cubin []byte, ok bool) {
	entry, err := os.ReadFile(path)
	n := len(entry) - sha256.Size
	if err != nil || n <= 0 {
		return nil, false
	}
	sum := sha256.Sum256(entry[:n])
	return entry[:n], bytes.Equal(sum[:], entry[n:])
}

func writeEntry(path string, cubin []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		sum := sha256.Sum256(cubin)
		_, _ = w.Write(cubin) // the writer keeps its first error
		_, err := w.Write(sum[:])
		return err
	})
}
