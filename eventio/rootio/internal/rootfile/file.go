// Package rootfile reads the container that TTrees and RNTuples share: a ROOT file's folders, keys
// and compressed blocks.
//
// groot is not used for this. It builds every object in a tree, so that one unknown class fails the
// whole tree, and it allocates any size that a file names.
package rootfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

const (
	maxFolders   = 100_000
	maxPathBytes = 1024
)

var errNoList = errors.New("the file has no list of its contents: its writer did not close it")

// A File is an open ROOT file.
type File struct {
	r    io.ReaderAt
	size int64
	top  int64 // where the top folder is described
	// The descriptions of the file's classes are a record of infoBytes.
	info, infoBytes int64
}

// Open reads the file's header.
func Open(r io.ReaderAt, size int64) (*File, error) {
	f := &File{r: r, size: size}
	h, err := f.cursor(0, 64)
	if err != nil {
		return nil, err
	}
	h.Take(4) // "root"
	width := offsetWidth(h.Int(4) >= 1_000_000)
	begin, end := h.Int(4), h.Int(width)
	if end > size {
		return nil, fmt.Errorf("the file is cut short: it has %d of its %d bytes", size, end)
	}
	h.Take(int64(width) + 8) // the list of free space
	f.top = begin + h.Int(4)
	h.Take(5) // fUnits, fCompress
	f.info, f.infoBytes = h.Int(width), h.Int(4)
	return f, nil
}

func offsetWidth(large bool) int {
	if large {
		return 8
	}
	return 4
}

// Block reads n bytes at an offset that the file gave.
func (f *File) Block(at, n int64) ([]byte, error) { return columnar.ReadBlock(f.r, f.size, at, n) }

func (f *File) cursor(at, n int64) (Cursor, error) {
	bytes, err := f.Block(at, n)
	return NewCursor(bytes, binary.BigEndian), err
}

// A Key says what a record is. It starts the record, and a folder's list has a copy.
type Key struct {
	Class, Name string
	Cycle       int64
	// The record is Stored bytes from At. Of those the key has KeyBytes, and the rest unpack to objectBytes.
	At, Stored, KeyBytes int64
	objectBytes          int64
}

// sizes reads the numbers with which a key starts.
func (c *Cursor) sizes() (k Key) {
	k.Stored = c.Int(4)
	width := offsetWidth(c.Int(2) > 1000)
	k.objectBytes = c.Int(4)
	c.Take(4) // the date
	k.KeyBytes, k.Cycle, k.At = int64(c.Uint(2)), c.Int(2), c.Int(width)
	c.Take(int64(width)) // the folder
	return k
}

// Key reads a key.
func (c *Cursor) Key() Key {
	k := c.sizes()
	k.Class, k.Name = string(c.TString()), string(c.TString())
	c.TString() // the title
	// A negative cycle marks one that is to be kept.
	k.Cycle = max(k.Cycle, -k.Cycle)
	return k
}

func (f *File) sizesAt(at int64) (Key, error) {
	const mostBytes = 34
	c, err := f.cursor(at, max(0, min(mostBytes, f.size-at)))
	if err != nil {
		return Key{}, err
	}
	return c.sizes(), c.Err()
}

// Record unpacks the record that is stored in so many bytes, and returns a cursor on its key and one
// on its object. Positions within a record count from the key.
func (f *File) Record(at, stored int64) (key, object Cursor, err error) {
	k, err := f.sizesAt(at)
	if err != nil {
		return key, object, err
	}
	if k.At != at || k.Stored != stored || k.KeyBytes > stored {
		return key, object, Damaged("no record of %d bytes starts at offset %d", stored, at)
	}
	bytes, err := f.Block(at, stored)
	if err == nil && k.objectBytes > stored-k.KeyBytes {
		bytes, err = Unpack(bytes[:k.KeyBytes], bytes[k.KeyBytes:], k.objectBytes, at)
	}
	if err != nil {
		return key, object, err
	}
	object = NewCursor(bytes, binary.BigEndian)
	key = object.Part(k.KeyBytes)
	return key, object, nil
}

// Classes returns a cursor on the list that describes the members of the file's classes.
func (f *File) Classes() (Cursor, error) {
	_, list, err := f.Record(f.info, f.infoBytes)
	return list, err
}

// Walk visits the keys of all folders. A folder's path ends with a slash, and the top one's is empty.
func (f *File) Walk(visit func(folder string, key Key)) error {
	type folder struct {
		path string
		at   int64
	}
	folders, unread := []folder{{"", f.top}}, f.size
	for i := 0; i < len(folders); i++ {
		list, err := f.contents(folders[i].at)
		if errors.Is(err, errNoList) && i > 0 {
			continue // ROOT takes such a folder for empty
		} else if err != nil {
			return err
		}
		if unread -= list.Left(); unread < 0 {
			return Damaged("its folders contain each other")
		}
		const leastKeyBytes = 29
		for range list.Count(list.Int(4), leastKeyBytes) {
			key := list.Key()
			switch {
			case list.Err() != nil:
				return list.Err()
			case key.Class != "TDirectoryFile" && key.Class != "TDirectory":
				visit(folders[i].path, key)
			case len(folders) > maxFolders || len(folders[i].path)+len(key.Name) > maxPathBytes:
				return fmt.Errorf("its folders pass the limit of %d, or of %d bytes in a path", maxFolders, maxPathBytes)
			default:
				folders = append(folders, folder{folders[i].path + key.Name + "/", key.At + key.KeyBytes})
			}
		}
		if list.Err() != nil {
			return list.Err()
		}
	}
	return nil
}

// contents returns a cursor on the list of keys of the folder that is described at an offset.
func (f *File) contents(at int64) (Cursor, error) {
	c, err := f.cursor(at, 42)
	if err != nil {
		return c, err
	}
	width := offsetWidth(c.Int(2) > 1000)
	c.Take(8) // two dates
	stored := c.Int(4)
	c.Take(4 + 2*int64(width)) // fNbytesName, and where this folder and its parent are
	if at = c.Int(width); at == 0 {
		return c, errNoList
	}
	key, err := f.sizesAt(at)
	if err != nil {
		return c, err
	}
	// Writers differ in which of the two sizes includes spare room. One damaged size must not be believed.
	c, err = f.cursor(at, min(stored, key.Stored))
	c.Take(key.KeyBytes)
	return c, err
}
