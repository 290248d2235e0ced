package svt

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// A bank's file is the magic, a header, the bank's tables and a CRC-32 of all that, in little-endian
// words. The tables are the package's structs, so a change to one of those needs a new version.
const (
	magic       = "SAGITTA SVT BANK"
	fileVersion = 2
)

var errEmpty = errors.New("the bank has no patterns")

type header struct {
	Version                      uint32
	Cylinders, Sectors, Patterns uint32
}

func (b *Bank) tables() []any { return []any{&b.layout, b.radii, b.sectors, b.predictions, b.patterns} }

// write writes the bank's file. One that was read as version 1 stays so, and keeps its digest.
func (b *Bank) write(w io.Writer) error {
	if len(b.patterns) == 0 {
		return errEmpty
	}
	sum := crc32.NewIEEE()
	h := header{1, uint32(len(b.radii)), uint32(len(b.sectors)), uint32(len(b.patterns))}
	parts := append([]any{[]byte(magic), &h}, b.tables()...)
	if len(b.surfaces) > 0 {
		h.Version, parts = fileVersion, append(parts, b.beam, uint32(len(b.surfaces)), b.surfaces)
	}
	for _, part := range parts {
		if err := binary.Write(io.MultiWriter(w, sum), binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return binary.Write(w, binary.LittleEndian, sum.Sum32())
}

// Digest is the SHA-256 of the bank's file, in hexadecimal.
func (b *Bank) Digest() string {
	sum := sha256.New()
	_ = b.write(sum) // a hash takes every write
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// readBank reads a bank's file, and checks all that kernels rely on.
func readBank(file io.Reader) (*Bank, error) {
	sum := crc32.NewIEEE()
	r := io.TeeReader(file, sum)
	read := func(part any) error {
		err := binary.Read(r, binary.LittleEndian, part)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the bank is cut off")
		}
		return err
	}
	start, err := io.ReadAll(io.LimitReader(r, int64(len(magic))))
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(start, []byte(magic)) {
		return nil, fmt.Errorf("this is no pattern bank: it does not start with %q", magic)
	}
	var h header
	switch err := read(&h); {
	case err != nil:
		return nil, err
	case h.Version < 1 || h.Version > fileVersion:
		return nil, fmt.Errorf("the bank has format version %d, and this release reads 1 to %d", h.Version, fileVersion)
	case h.Cylinders > maxLayers || h.Sectors > maxSectors || h.Patterns > maxPatterns:
		return nil, fmt.Errorf("the bank has %d cylinders, %d sectors and %d patterns, and the limits are %d, %d and %d",
			h.Cylinders, h.Sectors, h.Patterns, maxLayers, maxSectors, maxPatterns)
	}
	b := &Bank{
		radii: make([]float32, h.Cylinders), sectors: make([]sector, h.Sectors),
		predictions: make([]prediction, h.Sectors*h.Cylinders), patterns: make([]pattern, h.Patterns),
	}
	for _, part := range b.tables() {
		if err := read(part); err != nil {
			return nil, err
		}
	}
	if h.Version > 1 {
		if err := b.readDetector(read); err != nil {
			return nil, err
		}
	}
	var stored uint32
	computed := sum.Sum32()
	if err := read(&stored); err != nil {
		return nil, err
	}
	if n, _ := io.CopyN(io.Discard, file, 1); stored != computed || n > 0 {
		return nil, errors.New("the bank is damaged: it does not end with the checksum of its contents")
	}
	return b, b.check()
}

func (b *Bank) readDetector(read func(any) error) error {
	var n uint32
	if err := cmp.Or(read(&b.beam), read(&n)); err != nil {
		return err
	}
	if n < 1 || n > maxSurfaces {
		return fmt.Errorf("the bank is damaged: its detector has %d layers, and must have 1 to %d", n, maxSurfaces)
	}
	b.surfaces = make([]surface, n)
	return read(b.surfaces)
}

// check keeps every index that a kernel takes from the bank in range.
func (b *Bank) check() error {
	l := &b.layout
	if l.Used < leastSlots || l.Used > slots || l.PhiStrips < minPhiStrips || l.PhiStrips > maxPhiStrips ||
		l.PhiStrips&(l.PhiStrips-1) != 0 || l.ZStrips < 1 || l.ZStrips > maxZStrips {
		return fmt.Errorf("the bank's %d layers of %d x %d superstrips are outside the limits", l.Used, l.PhiStrips, l.ZStrips)
	}
	if len(b.patterns) == 0 {
		return errEmpty
	}
	inner := int32(-1)
	for _, s := range l.Slots[:l.Used] {
		if s.Cylinder <= inner || int(s.Cylinder) >= len(b.radii) {
			return fmt.Errorf("the bank's roads have cylinder %d out of order, or beyond its %d", s.Cylinder, len(b.radii))
		}
		inner = s.Cylinder
	}
	outside := func(strip int32) bool { return strip < 0 || phiOf(strip) >= l.PhiStrips || zOf(strip) >= l.ZStrips }
	for i, p := range b.patterns {
		if p.Sector < 0 || int(p.Sector) >= len(b.sectors) || slices.ContainsFunc(p.Strips[:], outside) {
			return fmt.Errorf("the bank's pattern %d has a sector or a superstrip that does not exist", i)
		}
	}
	// Small whole numbers are finite when read as floats.
	for _, table := range []any{l, b.radii, b.sectors, b.predictions, b.beam, b.surfaces} {
		words, err := binary.Append(nil, binary.LittleEndian, table)
		if err != nil {
			return err
		}
		for word := range slices.Chunk(words, 4) {
			if x := math.Float32frombits(binary.LittleEndian.Uint32(word)); !(math.Abs(float64(x)) < 1e15) {
				return fmt.Errorf("the bank has the constant %v", x)
			}
		}
	}
	return nil
}

// LoadBank reads a file that [Bank.Save] wrote, in this release or an earlier one.
func LoadBank(path string) (_ *Bank, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("svt: %w", err)
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	b, err := readBank(bufio.NewReader(f))
	if err != nil {
		return nil, fmt.Errorf("svt: %s: %w", path, err)
	}
	return b, nil
}

// Save writes the bank to a file, which appears whole or not at all.
func (b *Bank) Save(path string) error {
	return prefixed(atomicfile.Write(path, func(w *bufio.Writer) error { return b.write(w) }))
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("svt: %w", err)
}
