// Package rootio lets [github.com/sagitta-hep/sagitta/eventio] read ROOT's TTrees and RNTuples, and
// write TTrees. It is imported for that effect alone:
//
//	import _ "github.com/sagitta-hep/sagitta/eventio/rootio"
//
// A branch or field may have a number or a list of numbers in each entry. Those that are not asked
// for are never opened, so they may have any type.
package rootio

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rntuple"
	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/ttree"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

func init() { columnar.Register("root", columnar.Format{Open: open, Create: create}) }

// streamers guards groot's registry of classes, which opening and closing any file may change.
var streamers sync.Mutex

// tableClasses says what each class of table is called in messages.
var tableClasses = map[string]string{
	"TTree": "tree", "TNtuple": "tree", "TNtupleD": "tree",
	"ROOT::RNTuple": "RNTuple", "ROOT::Experimental::RNTuple": "RNTuple",
}

type file struct {
	*rootfile.File
	names []string
	keys  map[string]rootfile.Key
}

func open(r io.ReaderAt, size int64) (columnar.File, error) {
	container, err := rootfile.Open(r, size)
	if err != nil {
		return nil, err
	}
	f := &file{File: container, keys: map[string]rootfile.Key{}}
	return f, f.Walk(func(folder string, key rootfile.Key) {
		if tableClasses[key.Class] == "" {
			return
		}
		// Earlier cycles are what a writer saved while it was still filling the table.
		path := folder + key.Name
		if other, ok := f.keys[path]; !ok {
			f.names = append(f.names, path)
		} else if other.Cycle > key.Cycle {
			return
		}
		f.keys[path] = key
	})
}

func (f *file) Tables() ([]string, error) {
	if len(f.names) == 0 {
		return nil, errors.New("this ROOT file has no TTree and no RNTuple")
	}
	return f.names, nil
}

func (f *file) Table(name string) (columnar.Table, error) {
	key, read := f.keys[name], rntuple.Open
	if tableClasses[key.Class] == "tree" {
		read = ttree.Open
	}
	table, err := read(f.File, key)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", tableClasses[key.Class], name, err)
	}
	return table, nil
}
