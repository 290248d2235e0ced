package table

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
)

// SameText says whether two files hold the same text once they are unpacked, by its length and checksum.
func SameText(path, twin string) (bool, error) {
	a, err := fingerprint(path, false)
	if err != nil {
		return false, err
	}
	// The end of a gzip file of one part tells without unpacking it.
	if b, err := fingerprint(twin, true); err == nil && a == b {
		return true, nil
	}
	b, err := fingerprint(twin, false)
	return a == b, err
}

// fingerprint has the form of gzip's trailer: the CRC-32, and the length modulo 2^32.
func fingerprint(path string, fromTrailer bool) (sum [8]byte, err error) {
	f, err := os.Open(path)
	if err != nil {
		return sum, err
	}
	defer func() { _ = f.Close() }() // only read
	if fromTrailer {
		if _, err = f.Seek(-int64(len(sum)), io.SeekEnd); err == nil {
			_, err = io.ReadFull(f, sum[:])
		}
		return sum, err
	}
	text, err := new(lines).decode(f)
	if err != nil {
		return sum, err
	}
	crc := crc32.NewIEEE()
	length, err := io.Copy(crc, io.LimitReader(text, maxFileBytes))
	binary.LittleEndian.PutUint64(sum[:], uint64(crc.Sum32())|uint64(length)<<32)
	return sum, err
}
