// Package rntuple reads the numbers in an RNTuple. It follows version 1.0 of the RNTuple Binary Format
// Specification, in ROOT's tree/ntuple/doc, and uses its terms: a field is what a user names, and a
// column is one of the arrays in which a field is stored.
package rntuple

import (
	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

type ntuple struct {
	storage
	rootfile.Catalog[field]
	schema
	// checksum is the header's, which the footer and the page lists repeat.
	checksum uint64
	entries  int64
	groups   []group
	// clusters are those of the group that was read last.
	clusters []cluster
}

// Open reads the header and the footer of the RNTuple that a key anchors.
func Open(file *rootfile.File, key rootfile.Key) (columnar.Table, error) {
	t := &ntuple{storage: storage{file: file}}
	toHeader, toFooter, err := t.readAnchor(key)
	if err != nil {
		return nil, err
	}
	var header frame
	if header, t.checksum, err = t.envelope(toHeader, headerEnvelope); err != nil {
		return nil, err
	}
	header.features()
	for range 3 { // the name, the description and the writer
		header.text()
	}
	if t.extend(&header); header.Err() != nil {
		return nil, header.Err()
	}
	footer, _, err := t.envelope(toFooter, footerEnvelope)
	if err != nil {
		return nil, err
	}
	footer.features()
	t.matchHeader(&footer)
	if extension := footer.record(); extension.Left() > 0 {
		t.extend(&extension)
	}
	if t.readGroups(&footer); footer.Err() != nil {
		return nil, footer.Err()
	}
	// The last page list confirms the number of entries.
	if t.entries > 0 {
		if _, err := t.clusterOf(t.entries - 1); err != nil {
			return nil, err
		}
	}
	return t, t.list(&t.Catalog)
}

func (t *ntuple) matchHeader(f *frame) {
	if f.Uint(checksumBytes) != t.checksum {
		f.Fail(rootfile.Damaged("its metadata belong to different headers"))
	}
}

func (t *ntuple) Entries() int64 { return t.entries }

func (t *ntuple) Column(name string) (columnar.Column, error) {
	f, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	return t.newReader(f)
}
