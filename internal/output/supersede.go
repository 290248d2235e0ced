package output

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// check returns those of the earlier files that are still as they were written. It fails if
// something else has a name that the run writes.
func (f *Folder) check(earlier []File, writes func(name string) bool) (own []File, err error) {
	entries, err := os.ReadDir(f.Dir)
	if err != nil {
		return nil, err
	}
	// A record has two lines for a file that a killed run was about to replace.
	versions := map[string][]File{}
	for _, file := range earlier {
		versions[file.Name] = append(versions[file.Name], file)
	}
	isInput := f.inputs()
	for _, e := range entries {
		path, known, needed := f.Path(e.Name()), versions[e.Name()], writes(e.Name())
		if known == nil && !needed {
			continue
		}
		var why string
		switch {
		case isInput(path):
			why = "is an input"
		case !e.Type().IsRegular():
			why = "is not a plain file"
		case known == nil:
			why = "is already there, and there is no record that " + f.Writer + " wrote it"
		default:
			if i := slices.IndexFunc(known, func(file File) bool { return file.isAt(path) }); i >= 0 {
				own = append(own, known[i])
				continue
			}
			why = "has changed since " + f.Writer + " wrote it"
		}
		if needed {
			return nil, fmt.Errorf("%s %s, so it is not replaced; move it away, or write elsewhere", path, why)
		}
	}
	return own, nil
}

// inputs returns a test for them, under any name.
func (f *Folder) inputs() func(path string) bool {
	bySize := map[int64][]fs.FileInfo{}
	for _, path := range f.Inputs {
		if info, err := os.Stat(path); err == nil {
			bySize[info.Size()] = append(bySize[info.Size()], info)
		}
	}
	return func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && slices.ContainsFunc(bySize[info.Size()], func(input fs.FileInfo) bool { return os.SameFile(info, input) })
	}
}

// Supersede makes way for the files that the run writes, and sets the earlier ones aside. If
// anything else is in the way it fails, and changes nothing.
func (f *Folder) Supersede(earlier []File, writes func(name string) bool) error {
	own, err := f.check(earlier, writes)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(own, func(file File) bool { return !file.Index || !writes(file.Name) }) {
		return nil
	}
	for n := 1; f.asideDir == ""; n++ {
		dir := f.Path(fmt.Sprint("superseded-", n))
		if err := os.Mkdir(dir, 0o777); err == nil {
			f.asideDir = dir
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	// An index goes last, so that a kill leaves no file behind without it.
	for _, indexes := range []bool{false, true} {
		for _, file := range own {
			move := os.Rename
			if file.Index != indexes {
				continue
			} else if file.Index && writes(file.Name) {
				move = copyFile // it may list files that stay
			}
			if err := move(f.Path(file.Name), filepath.Join(f.asideDir, file.Name)); err != nil {
				return err
			}
			f.aside = append(f.aside, file)
		}
	}
	return nil
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }() // only read
	return atomicfile.Write(to, func(w *bufio.Writer) error {
		_, err := io.Copy(w, in)
		return err
	})
}

// Finish deletes the files that were set aside and have now been made again.
func (f *Folder) Finish() (err error) {
	for i, file := range f.aside {
		_, missing := os.Lstat(f.Path(file.Name))
		f.aside[i].Redone = file.Redone && missing == nil
	}
	others := slices.ContainsFunc(f.aside, func(file File) bool { return !file.Redone && !file.Index })
	f.aside = slices.DeleteFunc(f.aside, func(file File) bool {
		gone := file.Redone || !others
		if gone {
			err = cmp.Or(err, os.Remove(filepath.Join(f.asideDir, file.Name)))
		}
		return gone
	})
	return err
}
