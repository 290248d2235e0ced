package ttree

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// An object is the members of one class, as TBufferFile streams them. Its size comes first, which is
// how any object can be skipped without knowing its class.
type object struct {
	rootfile.Cursor
	version int64
}

const (
	sizeMark  = 0x4000_0000
	classMark = 0x8000_0000
	newClass  = 0xffff_ffff
	// A reference is a position in the record, plus this.
	referenceShift = 2
)

var errNoSize = rootfile.Damaged("an object in its metadata does not start with its size")

// next moves past a base class or a member, and returns it.
func (o *object) next() object {
	size := o.Uint(4)
	if size&^(sizeMark-1) != sizeMark {
		o.Fail(errNoSize)
	}
	inner := object{Cursor: o.Part(int64(size &^ sizeMark))}
	inner.version = inner.Int(2)
	return inner
}

// pointer returns the class of the object that a pointer leads to, and that object's bytes. A null
// pointer has no class. Only the first pointer to an object holds it, and the first object of a class
// names it: later ones have its position.
func (o *object) pointer() (class string, target object) {
	tag := o.Uint(4)
	if tag&sizeMark != 0 { // groot gives a reference a size too
		target.Cursor = o.Part(int64(tag ^ sizeMark))
		tag = target.Uint(4)
	} else if tag&classMark != 0 {
		o.Fail(errNoSize)
	}
	switch {
	case tag == 0 || o.Err() != nil:
		return "", object{Cursor: o.Part(0)}
	case tag&classMark == 0:
		first := o.From(int64(tag) - referenceShift)
		target.Cursor = first.Part(int64(first.Uint(4) ^ sizeMark))
		tag = target.Uint(4)
	}
	name := &target.Cursor
	if tag != newClass {
		first := o.From(int64(tag^classMark) - referenceShift)
		name, tag = &first, first.Uint(4)
	}
	const longestClass = 1024
	ahead := *name
	length := bytes.IndexByte(ahead.Take(min(longestClass, ahead.Left())), 0)
	if tag != newClass || length <= 0 {
		o.Fail(rootfile.Damaged("an object in its metadata has no class"))
		return "", target
	}
	class = string(name.Take(int64(length)))
	name.Take(1)
	return class, target
}

// skipTObject passes the one base class that is streamed without its size.
func (o *object) skipTObject() {
	const isReferenced = 1 << 4
	if o.Uint(2)&(sizeMark>>16) != 0 {
		o.Take(4)
	}
	o.Take(4) // fUniqueID
	if o.Uint(4)&isReferenced != 0 {
		o.Take(2)
	}
}

// named reads a TNamed.
func (o *object) named() (name, title []byte) {
	n := o.next()
	n.skipTObject()
	return n.TString(), n.TString()
}

// array enters a TObjArray or a TList, and returns it at the first of its n pointers.
func (o *object) array(list bool) (items object, n int) {
	items = o.next()
	items.skipTObject()
	items.TString()
	n = items.Count(items.Int(4), 4)
	if !list {
		items.Take(4) // fLowerBound
	}
	return items, n
}

// numbers reads a member that points to n numbers, which follow a byte that is 0 for null.
func (o *object) numbers(n int64, width int) numbers {
	switch o.Uint(1) {
	case 0:
		n = 0
	case 2: // how old branches mark offsets of 64 bits
		width = 8
	}
	return numbers{o.Take(n * int64(width)), width}
}

// numbers are integers that are decoded only if they are needed.
type numbers struct {
	bytes []byte
	width int
}

func (n numbers) len() int { return len(n.bytes) / max(n.width, 1) }

func (n numbers) at(i int) int64 {
	if n.width == 8 {
		return int64(binary.BigEndian.Uint64(n.bytes[8*i:]))
	}
	return int64(int32(binary.BigEndian.Uint32(n.bytes[4*i:])))
}

func (o *object) needVersion(class string, oldest, newest int64) {
	if o.version < oldest || o.version > newest {
		o.Fail(fmt.Errorf("version %d of %s cannot be read, only %d to %d", o.version, class, oldest, newest))
	}
}

// skipSince skips a member that came with a version of its class.
func (o *object) skipSince(version, bytes int64) {
	if o.version >= version {
		o.Take(bytes)
	}
}
