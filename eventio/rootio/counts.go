package rootio

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// checkCounts looks through a record of metadata for a count that it is too short to hold. groot
// would allocate by it, and running out of memory is fatal. uproot writes trees' metadata with no
// compression, so no checksum guards them.
//
// Every object starts with its size, marked by 0x40, and its version. That is enough to recognise
// those from which groot takes a count.
func (r record) checkCounts() error {
	const (
		array       = "\x00\x03\x00\x01"         // a TObjArray's version, then its TObject's
		list        = "\x00\x05\x00\x01"         // likewise a TList's
		fillStyle   = "\x40\x00\x00\x06\x00\x02" // a TAttFill, in a TBranch or TTree
		markerStyle = "\x40\x00\x00\x0a\x00"     // a TAttMarker, which follows that in a TTree
		features    = "\x40\x00\x00\x07\x00\x00" // a TIOFeatures, in newer TBranches
	)
	body := r.bytes[r.keyBytes:]
	has := func(at int, text string) bool { return at < len(body) && bytes.HasPrefix(body[at:], []byte(text)) }
	for at, b := range body {
		var count int
		switch {
		case b != 0x40 || at+20 > len(body):
			continue
		case has(at+4, array), has(at+4, list):
			count = at + 17 + int(body[at+16]) // after its name
		case has(at, fillStyle) && has(at+10, markerStyle):
			const withClusters = 19
			if binary.BigEndian.Uint16(body[4:]) < withClusters {
				continue
			}
			count = at + 88 // fNClusterRange
		case has(at, fillStyle) && has(at+34, features):
			count = at + 49 // fMaxBaskets
		default:
			continue
		}
		if count+4 > len(body) || int32At(body, count) > int64(len(body)) {
			return fmt.Errorf("%w: its metadata count more items than they hold", errDamaged)
		}
	}
	return nil
}

// checkMetadata checks the record at an offset, before groot reads it.
func (f records) checkMetadata(at int64) error {
	r, err := f.read(at)
	if err != nil {
		return err
	}
	return r.checkCounts()
}
