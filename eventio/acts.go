package eventio

import (
	"encoding/binary"
	"hash/fnv"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// unpackGeometry takes the volume and the layer out of ACTS's geometry identifiers.
func unpackGeometry(ids []uint64) (volume, layer []int32) {
	volume, layer = make([]int32, len(ids)), make([]int32, len(ids))
	for i, id := range ids {
		volume[i], layer[i] = int32(id>>56), int32(id>>36&0xfff)
	}
	return volume, layer
}

// barcodes are ACTS's spellings, from v44 on, of the five numbers that identify a particle.
var barcodes = [][]string{
	{"particle_id_pv", "particle_id_sv", "particle_id_part", "particle_id_gen", "particle_id_subpart"},
	{"barcode_vertex_primary", "barcode_vertex_secondary", "barcode_particle", "barcode_generation", "barcode_sub_particle"},
	{"vertex_primary", "vertex_secondary", "particle", "generation", "sub_particle"},
}

// barcodeBits are the widths in which ACTS packed the five numbers into one, up to v43.
var barcodeBits = [5]int{12, 12, 16, 8, 16}

// particleIDs receives particle ids of either generation.
type particleIDs struct {
	whole []uint64
	parts [5][]uint64
}

func (p *particleIDs) columns(has func(string) bool) (columns []table.Column) {
	for _, names := range barcodes {
		if has(names[0]) && !has("particle_id") {
			for i, name := range names {
				columns = append(columns, table.Uint64(name, &p.parts[i]))
			}
			return columns
		}
	}
	return []table.Column{table.Uint64("particle_id", &p.whole)}
}

func (p *particleIDs) ids() []uint64 {
	if p.parts[0] == nil {
		return p.whole
	}
	ids := make([]uint64, len(p.parts[0]))
	for row := range ids {
		var barcode [5]uint64
		for i, part := range p.parts {
			barcode[i] = part[row]
		}
		ids[row] = packBarcode(barcode)
	}
	return ids
}

// packBarcode gives the id that ACTS gave up to v43, or a hash where a number has outgrown its bits.
func packBarcode(barcode [5]uint64) (id uint64) {
	for i, part := range barcode {
		if part>>barcodeBits[i] != 0 {
			hash := fnv.New64a()
			_ = binary.Write(hash, binary.LittleEndian, barcode) // a hash takes every write
			return hash.Sum64()
		}
		id = id<<barcodeBits[i] | part
	}
	return id
}
