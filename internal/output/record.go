package output

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// A File is one that a run wrote, and how it is recognised.
type File struct {
	Name string `json:"name"`
	// Origin names what it was made from.
	Origin   string `json:"origin,omitempty"`
	Checksum string `json:"checksum"`
	// Start stands in for the checksum of a file that a power cut may have shortened or zeroed.
	Start string `json:"-"`
	// Redone says that the next run makes the file again, from the same input.
	Redone bool `json:"-"`
	// Index marks a file that only describes the others.
	Index bool `json:"-"`
}

// isAt says whether the file at path is still this one.
func (f File) isAt(path string) bool {
	if f.Start == "" {
		_, sum, err := Checksum("", path)
		return err == nil && sum == f.Checksum
	}
	in, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = in.Close() }() // only read
	start, err := io.ReadAll(io.LimitReader(in, int64(len(f.Start))))
	return err == nil && strings.HasPrefix(f.Start, string(bytes.TrimRight(start, "\x00")))
}

// Checksum spells the size and the CRC-32C of the files' contents, one after another.
func Checksum(dir string, names ...string) (size int64, sum string, err error) {
	crc := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	for _, name := range names {
		f, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return 0, "", err
		}
		n, err := io.Copy(crc, f)
		if err := cmp.Or(err, f.Close()); err != nil {
			return 0, "", err
		}
		size += n
	}
	return size, fmt.Sprintf("%d-%08x", size, crc.Sum32()), nil
}

const (
	recordVersion  = 1
	maxRecordBytes = 1 << 30
)

// A record is a header, and then a [File] on each line.
type header struct {
	FormatVersion int    `json:"format_version"`
	Writer        string `json:"writer"`
}

// readRecord stops at a line that a kill has cut short, whose file was not published.
func readRecord(path string) (h header, files []File, err error) {
	in, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil, nil
	} else if err != nil {
		return h, nil, err
	}
	defer func() { _ = in.Close() }() // only read
	decoder := json.NewDecoder(io.LimitReader(in, maxRecordBytes))
	if err := decoder.Decode(&h); err != nil {
		return h, nil, fmt.Errorf("%s is no record of written files: %w", path, err)
	}
	if h.FormatVersion > recordVersion {
		return h, nil, fmt.Errorf("%s has format version %d, and this Sagitta reads up to %d", path, h.FormatVersion, recordVersion)
	}
	for f := (File{}); decoder.Decode(&f) == nil; f = (File{}) {
		files = append(files, f)
	}
	return h, files, nil
}

func encode(w io.Writer, files []File) error {
	for _, f := range files {
		if err := json.NewEncoder(w).Encode(f); err != nil {
			return err
		}
	}
	return nil
}

func writeRecord(path, writer string, files []File) error {
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		return cmp.Or(json.NewEncoder(w).Encode(header{recordVersion, writer}), encode(w, files))
	})
}

func appendRecord(path string, files []File) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(encode(f, files), f.Sync(), f.Close())
}
