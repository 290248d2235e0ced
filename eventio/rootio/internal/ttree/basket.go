package ttree

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// baskets finds the blocks in which a branch's entries are.
type baskets struct {
	file   *rootfile.File
	branch *branch
	// firsts has the first entry of each basket, and the one after the last.
	firsts []int64
}

func (t *tree) basketsOf(b *branch) (baskets, error) {
	all := baskets{file: t.file, branch: b}
	switch {
	case len(b.elsewhere) > 0:
		return all, fmt.Errorf("its data are in another file, %.200q", b.elsewhere)
	case b.entries < t.entries:
		return all, fmt.Errorf("it has %d entries, and its tree has %d", b.entries, t.entries)
	case b.written < 0 || b.written > int64(min(b.firsts.len(), b.sizes.len(), b.offsets.len())):
		return all, rootfile.Damaged("it counts more baskets than it lists")
	}
	for i := range min(int(b.written)+1, b.firsts.len()) {
		all.firsts = append(all.firsts, b.firsts.at(i))
	}
	all.firsts = append(all.firsts, b.entries)
	if all.firsts[0] != 0 || !slices.IsSorted(all.firsts) {
		return all, rootfile.Damaged("its baskets' entries are out of order")
	}
	// Entries after the last stored basket are in the tree's own record, so they are confirmed at no cost.
	if all.firsts[b.written] < b.entries {
		_, err := all.of(b.entries - 1)
		return all, err
	}
	return all, nil
}

// A basket has the entries from first up to end.
type basket struct {
	first, end int64
	bytes      []byte
	// Entry i is at starts[i] - keyBytes. Where all entries have one size, there may be no starts.
	starts   numbers
	keyBytes int64
	// generated says that ROOT would work the starts out from the branch that counts the lists.
	generated bool
}

// of returns the basket that has an entry.
func (all *baskets) of(entry int64) (basket, error) {
	i := sort.Search(len(all.firsts), func(i int) bool { return all.firsts[i] > entry }) - 1
	if i < 0 || i == len(all.firsts)-1 {
		return basket{}, fmt.Errorf("there is no entry %d", entry)
	}
	b, read := basket{first: all.firsts[i]}, all.kept
	if i < int(all.branch.written) && all.branch.offsets.at(i) != 0 {
		read = all.stored
	}
	if err := read(&b, i); err != nil {
		return basket{}, err
	}
	if b.end != all.firsts[i+1] {
		return basket{}, rootfile.Damaged("the basket from entry %d ends at %d, and not at %d", b.first, b.end, all.firsts[i+1])
	}
	return b, nil
}

// readHeader returns the size of the basket's data, and the flag that says what follows a kept one.
func (b *basket) readHeader(c *rootfile.Cursor) (size int64, flag uint64) {
	b.keyBytes = c.Key().KeyBytes
	c.Take(2 + 4) // the version, fBufferSize
	if c.Int(4) < 0 && c.Uint(1) != 0 {
		b.generated = true
	}
	b.end = b.first + c.Int(4)
	return c.Int(4) - b.keyBytes, c.Uint(1)
}

func (b *basket) readStarts(c *rootfile.Cursor) {
	n := c.Count(c.Int(4), 4)
	b.starts = numbers{c.Take(4 * int64(n)), 4}
}

func (all *baskets) stored(b *basket, i int) error {
	key, data, err := all.file.Record(all.branch.offsets.at(i), all.branch.sizes.at(i))
	if err != nil {
		return err
	}
	size, _ := b.readHeader(&key)
	if b.bytes = data.Take(size); data.Left() > 0 {
		b.readStarts(&data)
	}
	return data.Err()
}

// kept reads a basket that was still in memory when the tree was saved.
func (all *baskets) kept(b *basket, i int) error {
	array := all.branch.kept
	items, n := array.array(false)
	class, o := "", array
	for range min(i+1, n) {
		class, o = items.pointer()
	}
	if i >= n || class != "TBasket" {
		return rootfile.Damaged("the basket from entry %d is missing", b.first)
	}
	// The flag's last digit is 1 with starts. 10 is added for data, 40 for displacements, and 80 if
	// the starts were left out.
	size, flag := b.readHeader(&o.Cursor)
	if flag < 80 && flag%10 == 1 {
		b.readStarts(&o.Cursor)
		if flag > 40 {
			o.Take(4 * o.Int(4))
		}
	}
	o.Take(b.keyBytes)
	b.bytes = o.Take(size)
	return o.Err()
}

// check makes sure that entry can find each entry, if they have this size.
func (b *basket) check(size extent) error {
	n, end := b.end-b.first, int64(len(b.bytes))
	switch {
	case size.each == 0 && end == n*size.fixed:
		return nil
	case size.each > 0 && b.generated:
		return errors.New("its lists were written without their offsets (kGenerateOffsetMap), which is not read")
	case size.each == 0 || int64(b.starts.len()) < n || b.starts.at(0) != b.keyBytes:
		return rootfile.Damaged("the basket from entry %d does not have the size of its %d entries", b.first, n)
	}
	for i := int(n) - 1; i >= 0; i-- {
		start := b.starts.at(i) - b.keyBytes
		if start > end {
			return rootfile.Damaged("the entries of the basket from entry %d are out of order", b.first)
		}
		end = start
	}
	return nil
}

func (b *basket) entry(entry int64, size extent) []byte {
	i := entry - b.first
	switch {
	case size.each == 0:
		return b.bytes[i*size.fixed:][:size.fixed]
	case entry+1 == b.end:
		return b.bytes[b.starts.at(int(i))-b.keyBytes:]
	}
	return b.bytes[b.starts.at(int(i))-b.keyBytes : b.starts.at(int(i)+1)-b.keyBytes]
}
