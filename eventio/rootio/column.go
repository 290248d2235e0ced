package rootio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sort"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A column reads one leaf from its branch's baskets.
//
// groot's own reader does that on goroutines of its own, where a damaged basket is a panic that
// nobody can recover from. It does not export where the baskets are, so that is taken from its
// branch by reflection.
type column struct {
	records
	number
	// list says that an entry has any number of values, and vector that a header comes first.
	list, vector bool
	// pointer marks a class's member that points to an array, which follows a byte for "not null".
	pointer bool
	// In a branch of several leaves, this one is at offset in entries of stride bytes.
	offset, stride int

	branch  reflect.Value
	firsts  []int64 // the first entry of each basket on disk, and the one after the last
	current basket
}

type number struct {
	kind  columnar.Kind
	bytes int
}

var numbers = map[reflect.Kind]number{
	reflect.Int8: {columnar.Int64, 1}, reflect.Int16: {columnar.Int64, 2},
	reflect.Int32: {columnar.Int64, 4}, reflect.Int64: {columnar.Int64, 8},
	reflect.Uint8: {columnar.Uint64, 1}, reflect.Uint16: {columnar.Uint64, 2},
	reflect.Uint32: {columnar.Uint64, 4}, reflect.Uint64: {columnar.Uint64, 8},
	reflect.Float32: {columnar.Float32, 4}, reflect.Float64: {columnar.Float64, 8},
}

func newColumn(f records, at place) (*column, error) {
	c := &column{records: f, branch: reflect.ValueOf(at.branch).Elem()}
	leaves := at.branch.Leaves()
	leaf := leaves[at.leaf]
	element := leaf.Type()
	c.list = leaf.LeafCount() != nil || leaf.Len() > 1
	if kind := element.Kind(); kind == reflect.Slice || kind == reflect.Array {
		c.list, c.vector, element = true, kind == reflect.Slice && leaf.LeafCount() == nil, element.Elem()
	}
	var ok bool
	// Float16_t and Double32_t have types of their own, and are packed.
	if c.number, ok = numbers[element.Kind()]; !ok || element.PkgPath() != "" {
		return nil, fmt.Errorf("its type %v is no plain number, nor a list of them", leaf.Type())
	}
	const firstPointerType, lastPointerType = 41, 59 // TVirtualStreamerInfo's kOffsetP + a basic type
	if streamed := c.branch.FieldByName("stype"); streamed.IsValid() {
		c.pointer = streamed.Int() >= firstPointerType && streamed.Int() <= lastPointerType
	}
	if len(leaves) > 1 {
		for i, other := range leaves {
			if c.list || other.LeafCount() != nil || other.Kind() == reflect.String {
				return nil, errors.New("its branch has several leaves, with lists among them")
			}
			if i == at.leaf {
				c.offset = c.stride
			}
			c.stride += other.Len() * other.LenType()
		}
	}
	firsts := c.branch.FieldByName("basketEntry")
	for i := range min(firsts.Len(), int(c.branch.FieldByName("writeBasket").Int())+1) {
		c.firsts = append(c.firsts, firsts.Index(i).Int())
	}
	return c, nil
}

func (c *column) Kind() columnar.Kind { return c.kind }

func (c *column) List() bool { return c.list }

// A basket has the entries from first up to end.
type basket struct {
	first, end int64
	bytes      []byte
	// Entry i starts at starts[i], or without them at start + i*stride. The last ends at len(bytes).
	starts        []int32
	start, stride int
}

func (b *basket) entry(entry int64) []byte {
	i := int(entry - b.first)
	switch {
	case len(b.starts) == 0:
		return b.bytes[b.start+i*b.stride:][:b.stride]
	case entry+1 == b.end:
		return b.bytes[b.starts[i]:]
	}
	return b.bytes[b.starts[i]:b.starts[i+1]]
}

func (c *column) Append(dst []uint64, from, to int64) ([]uint64, error) {
	for entry := from; entry < to; entry++ {
		if entry < c.current.first || entry >= c.current.end {
			var err error
			if c.current, err = c.basketOf(entry); err != nil {
				return dst, err
			}
		}
		values, ok := c.valuesIn(c.current.entry(entry))
		if !ok {
			return dst, fmt.Errorf("%w: entry %d does not have the size of its type", errDamaged, entry)
		}
		if len(dst)+len(values)/c.bytes > columnar.MaxValues {
			return dst, columnar.ErrTooMany
		}
		for ; len(values) > 0; values = values[c.bytes:] {
			dst = append(dst, c.decode(values))
		}
	}
	return dst, nil
}

func (c *column) valuesIn(entry []byte) ([]byte, bool) {
	// A vector's header is its size in bytes, its class's version and its length.
	const vectorHeader = 10
	switch {
	case c.stride > 0:
		return entry[c.offset:][:c.bytes], len(entry) == c.stride
	case c.pointer:
		entry = entry[1:]
	case c.vector:
		return entry[vectorHeader:], int32At(entry, 6)*int64(c.bytes) == int64(len(entry)-vectorHeader)
	}
	return entry, len(entry) == c.bytes || c.list && len(entry)%c.bytes == 0
}

func (n number) decode(b []byte) (v uint64) {
	switch n.bytes {
	case 1:
		v = uint64(b[0])
	case 2:
		v = uint64(binary.BigEndian.Uint16(b))
	case 4:
		v = uint64(binary.BigEndian.Uint32(b))
	default:
		return binary.BigEndian.Uint64(b)
	}
	switch spare := 64 - 8*n.bytes; n.kind {
	case columnar.Int64:
		return uint64(int64(v<<spare) >> spare)
	case columnar.Float32:
		return math.Float64bits(float64(math.Float32frombits(uint32(v))))
	}
	return v
}

func (c *column) basketOf(entry int64) (b basket, err error) {
	i := sort.Search(len(c.firsts), func(i int) bool { return c.firsts[i] > entry }) - 1
	if i == len(c.firsts)-1 {
		b = unflushed(c.branch.FieldByName("baskets"), c.firsts[i])
	} else if b, err = c.stored(c.branch.FieldByName("basketSeek").Index(i).Int(), c.firsts[i]); err != nil {
		return basket{}, err
	}
	if entry >= b.end || i < len(c.firsts)-1 && b.end != c.firsts[i+1] {
		return basket{}, fmt.Errorf("%w: entry %d is not in the basket where it should be", errDamaged, entry)
	}
	if len(b.starts) == 0 {
		b.stride = (len(b.bytes) - b.start) / int(b.end-b.first)
		if c.branch.FieldByName("entryOffsetLen").Int() > 0 && c.list && b.stride > 0 {
			return basket{}, errors.New("its lists were written without their offsets (kGenerateOffsetMap), which is not read")
		}
	}
	return b, nil
}

func (c *column) stored(at, first int64) (basket, error) {
	r, err := c.read(at)
	if err != nil {
		return basket{}, err
	}
	// The key ends with the number of entries, the end of their data, and a flag.
	entries, last := int32At(r.bytes, r.keyBytes-9), int32At(r.bytes, r.keyBytes-5)
	b := basket{first: first, end: first + entries, bytes: r.bytes[:last:last], start: r.keyBytes}
	if offsets := r.bytes[last:]; len(offsets) > 0 {
		for i := range int(entries) {
			b.starts = append(b.starts, int32(int32At(offsets, 4+4*i)))
		}
	}
	return b, nil
}

// unflushed returns the basket that was still being filled, which ROOT saves within the tree.
func unflushed(baskets reflect.Value, first int64) basket {
	if baskets.Len() == 0 {
		return basket{}
	}
	last := baskets.Index(baskets.Len() - 1)
	key, starts := last.FieldByName("key"), last.FieldByName("offsets")
	b := basket{
		first: first, end: first + last.FieldByName("nevbuf").Int(),
		bytes: key.FieldByName("buf").Bytes(), start: int(key.FieldByName("keylen").Int()),
	}
	for i := range starts.Len() {
		b.starts = append(b.starts, int32(starts.Index(i).Int()))
	}
	return b
}
