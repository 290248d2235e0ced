package muonio

import (
	"math/bits"

	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/muon"
)

// A numbered segment has its event, and its id there, from 1.
type numbered struct {
	*muon.Segment
	event *event
	id    uint64
}

func number(events []event, segments [][]muon.Segment) (all []numbered) {
	for e := range segments {
		for i := range segments[e] {
			all = append(all, numbered{&segments[e][i], &events[e], uint64(i + 1)})
		}
	}
	return all
}

func column[Row, T any](all []Row, of func(Row) T) []T {
	values := make([]T, len(all))
	for i, s := range all {
		values[i] = of(s)
	}
	return values
}

func writeSegments(path string, all []numbered) error {
	return table.Write(path, len(all),
		table.IDs("event_id", func(row int) uint64 { return all[row].event.ID }),
		table.IDs("segment_id", func(row int) uint64 { return all[row].id }),
		table.Whole("muon_id", column(all, func(s numbered) int32 { return s.Muon })),
		table.Whole("sector", column(all, func(s numbered) int32 { return s.Sector })),
		table.Whole("station", column(all, func(s numbered) int32 { return s.Station })),
		table.Floats("x", column(all, func(s numbered) float32 { return s.X })),
		table.Floats("z", column(all, func(s numbered) float32 { return s.Z })),
		table.Floats("slope", column(all, func(s numbered) float32 { return s.Slope })),
		table.Floats("sigma_x", column(all, func(s numbered) float32 { return s.SigmaX })),
		table.Floats("sigma_slope", column(all, func(s numbered) float32 { return s.SigmaSlope })),
		table.Floats("chi2", column(all, func(s numbered) float32 { return s.Chi2 })),
		table.IDs("ndf", func(row int) uint64 { return uint64(len(all[row].Hits) - 2) }),
		table.IDs("nhits", func(row int) uint64 { return uint64(len(all[row].Hits)) }),
		table.Whole("height", column(all, func(s numbered) int32 { return s.Height })),
		table.IDs("layers", func(row int) uint64 { return uint64(all[row].Layers) }),
	)
}

func writeHits(path string, all []numbered) error {
	var events, segment, hit []uint64
	var sides []int8
	for _, s := range all {
		layers := s.Layers
		for _, row := range s.Hits {
			var side int8
			if radius := s.event.Hits.Radius; radius != nil && radius[row] > 0 {
				side = 2*int8(s.Right>>bits.TrailingZeros32(layers)&1) - 1
			}
			events, segment, hit = append(events, s.event.ID), append(segment, s.id), append(hit, s.event.HitIDs[row])
			sides, layers = append(sides, side), layers&(layers-1)
		}
	}
	return table.Write(path, len(hit), table.IDList("event_id", events), table.IDList("segment_id", segment), table.IDList("hit_id", hit), table.Whole("side", sides))
}
