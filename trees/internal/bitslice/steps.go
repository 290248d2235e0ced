package bitslice

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

// Block is the number of rows that are evaluated at once.
const Block = 512

type (
	// A mask has a bit for each row. Row 64k+j is bit k of byte j.
	mask [Block / 8]byte
	// An octet is either a byte for each row, or a mask for each bit of that byte.
	octet [8]mask
	// A column is one feature of a block. Its padding spreads columns over the sets of a cache.
	column [Block + 16]float32
	// A heap holds edges in the order of a binary search: after heap[q] comes heap[2q], or heap[2q+1]
	// if the value passed. The search starts at 1.
	heap [256]float32
	// groups holds edges in rising order, with NaN for those in a heap's first four levels.
	groups [16][16]float32
	// A span is the whole numbers that keys count from low to high, and what stands for NaN.
	span struct{ low, high, nan float32 }
	// A choice sets dst to yes in the rows of cond, and to no in the others. Each is a mask's number.
	choice struct{ dst, cond, yes, no uint16 }
	// A twig is the masks of three whole levels of splits. Split i leads to 2i+1 and 2i+2.
	twig [8]uint16
)

type (
	searcher func(dst *octet, x *column, h *heap)
	chooser  func(masks *mask, choices *choice, n int)
)

// An adder adds to each row's sum the leaf whose number it has reached, in a byte or in two.
type adder func(sums, reached, leaves unsafe.Pointer)

// steps are the routines of one instruction set. Each equals the function of its name below.
type steps struct {
	// fetch starts to bring n numbers into the cache. It may be nil.
	fetch     func(src *float32, n int)
	transpose func(dst *column, src *float32, rowBytes, rows int, quads *int, count int)
	floor     func(dst *[2]octet, x *column, s *span)
	// search is by the number of bits. A nil one is made of search[4] and refine, to 8 bits.
	search [9]searcher
	refine func(keys *octet, x *column, g *groups)
	flip   func(dst, src *octet)
	choose chooser
	// chooseNested may assume that each choice's no lies within its yes.
	chooseNested chooser
	count        func(planes *[leafBits]mask, reached *mask, leaves int)
	descend      func(planes *[twigLevels]mask, masks, reached *mask, twigs *twig, n int)
	widen        func(dst *[Block]uint16, src *[2]octet)

	// These take leaves as an array: by precision, then by the bytes in a leaf's number less one.
	loaded [2][2]adder
	// These take an array padded to whole chunks of 128 bytes: by precision, then by chunks less one.
	permuted [2][]adder
	// These take what [shuffleTable] makes, by chunks less one.
	shuffled []adder
}

func portableSteps() *steps {
	s := &steps{transpose: transpose, floor: floor, flip: flip, choose: choose, chooseNested: choose, count: count, descend: descend, widen: widen}
	for bits := 1; bits <= 8; bits++ {
		s.search[bits] = func(dst *octet, x *column, h *heap) { search(bits, dst, x, h) }
	}
	s.loaded = [2][2]adder{{add[float32, uint8], add[float32, uint16]}, {add[float64, uint8], add[float64, uint16]}}
	return s
}

func (o *octet) bytes() *[Block]byte { return (*[Block]byte)(unsafe.Pointer(o)) }

func (m *mask) words() *[8]uint64 { return (*[8]uint64)(unsafe.Pointer(m)) }

func maskAt(masks *mask, m uint16) *[8]uint64 {
	return (*[8]uint64)(unsafe.Add(unsafe.Pointer(masks), int(m)*maskBytes))
}

func ifElse(cond, yes, no uint64) uint64 { return no ^ (yes^no)&cond }

// transpose copies four adjacent features, from each of count places in a row, to as many columns.
// The rows are a positive multiple of 8.
func transpose(dst *column, src *float32, rowBytes, rows int, quads *int, count int) {
	columns := unsafe.Slice(dst, 4*count)
	for i, first := range unsafe.Slice(quads, count) {
		c := (*[4]column)(columns[4*i:])
		for r := range rows {
			x := (*[4]float32)(unsafe.Add(unsafe.Pointer(src), r*rowBytes+4*first))
			c[0][r], c[1][r], c[2][r], c[3][r] = x[0], x[1], x[2], x[3]
		}
	}
}

// floor stores the low and the high byte of each row's key.
func floor(dst *[2]octet, x *column, s *span) {
	low, high := dst[0].bytes(), dst[1].bytes()
	for r, v := range x[:Block] {
		v = min(max(v, s.low), s.high)
		if math.IsNaN(float64(v)) {
			v = s.nan
		}
		key := int(math.Floor(float64(v))) - int(s.low)
		low[r], high[r] = byte(key), byte(key>>8)
	}
}

// search stores each row's place in the heap after some levels. The key is that many low bits.
func search(bits int, dst *octet, x *column, h *heap) {
	keys := dst.bytes()
	for r := range keys {
		keys[r] = 1
	}
	for range bits {
		for r, q := range keys {
			keys[r] = 2*q + byte(treeform.Bit(!(x[r] <= h[q])))
		}
	}
}

// flip turns bytes into masks, or masks into bytes. dst may be src.
func flip(dst, src *octet) {
	swap := func(a, b uint64, shift uint, low uint64) (uint64, uint64) {
		t := (a>>shift ^ b) & low
		return a ^ t<<shift, b ^ t
	}
	const ones, twos, fours = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
	for at := 0; at < len(mask{}); at += 8 {
		var w [8]uint64
		for k := range w {
			w[k] = binary.LittleEndian.Uint64(src[k][at:])
		}
		for k := range 4 {
			w[k], w[k+4] = swap(w[k], w[k+4], 4, fours)
		}
		for k := 0; k < 8; k += 4 {
			w[k], w[k+2] = swap(w[k], w[k+2], 2, twos)
			w[k+1], w[k+3] = swap(w[k+1], w[k+3], 2, twos)
		}
		for k := 0; k < 8; k += 2 {
			w[k], w[k+1] = swap(w[k], w[k+1], 1, ones)
		}
		for k := range w {
			binary.LittleEndian.PutUint64(dst[k][at:], w[k])
		}
	}
}

// choose makes n choices, a positive even number, in order.
func choose(masks *mask, choices *choice, n int) {
	for _, c := range unsafe.Slice(choices, n) {
		dst, cond, yes, no := maskAt(masks, c.dst), maskAt(masks, c.cond), maskAt(masks, c.yes), maskAt(masks, c.no)
		for w := 0; w < 8; w += 2 {
			dst[w] = ifElse(cond[w], yes[w], no[w])
			dst[w+1] = ifElse(cond[w+1], yes[w+1], no[w+1])
		}
	}
}

// count sets the planes to the number of the nested masks reached[1:leaves] that each row is in.
func count(planes *[leafBits]mask, reached *mask, leaves int) {
	masks := unsafe.Slice(reached, leaves)
	for bit := range leafBits {
		var w0, w1, w2, w3, w4, w5, w6, w7 uint64
		for i := 1 << bit; i < leaves; i += 1 << bit {
			m := masks[i].words()
			w0, w1, w2, w3, w4, w5, w6, w7 = w0^m[0], w1^m[1], w2^m[2], w3^m[3], w4^m[4], w5^m[5], w6^m[6], w7^m[7]
		}
		*planes[bit].words() = [8]uint64{w0, w1, w2, w3, w4, w5, w6, w7}
	}
}

// descend sets the planes to the leaf that each row reaches within its twig, of which there are n, from
// right to left. reached has the rows that get as far as each, from left to right.
func descend(planes *[twigLevels]mask, masks, reached *mask, twigs *twig, n int) {
	*planes = [twigLevels]mask{}
	low, middle, high := planes[0].words(), planes[1].words(), planes[2].words()
	beyond := masks.words() // no rows
	for i, t := range unsafe.Slice(twigs, n) {
		from := unsafe.Slice(reached, n)[n-1-i].words()
		a, b, c := maskAt(masks, t[0]), maskAt(masks, t[1]), maskAt(masks, t[2])
		d, e, f, g := maskAt(masks, t[3]), maskAt(masks, t[4]), maskAt(masks, t[5]), maskAt(masks, t[6])
		for w := range from {
			rows := from[w] ^ beyond[w]
			high[w] |= rows & a[w]
			middle[w] |= rows & ifElse(a[w], c[w], b[w])
			low[w] |= rows & ifElse(a[w], ifElse(c[w], g[w], f[w]), ifElse(b[w], e[w], d[w]))
		}
		beyond = from
	}
}

// widen joins each row's low and high byte.
func widen(dst *[Block]uint16, src *[2]octet) {
	low, high := src[0].bytes(), src[1].bytes()
	for r := range dst {
		dst[r] = uint16(low[r]) | uint16(high[r])<<8
	}
}

func add[T float32 | float64, N uint8 | uint16](sums, reached, leaves unsafe.Pointer) {
	dst := (*[Block]T)(sums)
	for r, leaf := range (*[Block]N)(reached) {
		dst[r] += *(*T)(unsafe.Add(leaves, uintptr(leaf)*unsafe.Sizeof(dst[0])))
	}
}
