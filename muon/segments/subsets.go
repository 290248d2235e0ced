package segments

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/sagitta-hep/sagitta/muon"
)

// A tube is a hit, placed relative to its subset's origin.
type tube struct {
	X, Z, Radius, Sigma float32
	Layer               int32
}

// A subset is the hits of a chamber that can vote in one strip of its accumulator, by layer. Its
// origin is the strip's edge, at the chamber's middle depth.
type subset struct{ Begin, End int32 }

// A strip is a word of offset bins. Its two outermost bins repeat its neighbours', so that a maximum
// can be told without them.
const stripBins = 30

// An origin is where a subset lies, and whose it is.
type origin struct {
	event           int
	station, sector int32
	x, z            float64
}

// subsets are those of a batch of events.
type subsets struct {
	list    []subset
	origins []origin
	tubes   []tube
	rows    []int32 // of each tube, in its event

	order []int32
}

func (s *subsets) reset() {
	s.list, s.origins, s.tubes, s.rows = s.list[:0], s.origins[:0], s.tubes[:0], s.rows[:0]
}

func orZero[T int32 | float32](column []T, row int32) T {
	if column == nil {
		return 0
	}
	return column[row]
}

// add appends an event's subsets. It reports false, and stops, once they hold over most tubes.
func (s *subsets) add(event int, h *muon.Hits, set *Settings, most int) bool {
	s.order = s.order[:0]
	for row := range h.Len() {
		s.order = append(s.order, int32(row))
	}
	byChamber := func(a, b int32) int {
		return cmp.Or(cmp.Compare(orZero(h.Sector, a), orZero(h.Sector, b)), cmp.Compare(h.Station[a], h.Station[b]))
	}
	// Every column takes part, so that the order of the rows cannot matter.
	slices.SortFunc(s.order, func(a, b int32) int {
		if c := cmp.Or(byChamber(a, b), cmp.Compare(h.X[a], h.X[b])); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(h.Layer[a], h.Layer[b]), cmp.Compare(h.Z[a], h.Z[b]),
			cmp.Compare(orZero(h.Radius, a), orZero(h.Radius, b)), cmp.Compare(h.Sigma[a], h.Sigma[b]), cmp.Compare(a, b))
	})
	for rest := s.order; len(rest) > 0; {
		n := 1
		for n < len(rest) && byChamber(rest[0], rest[n]) == 0 {
			n++
		}
		if !s.addChamber(event, h, rest[:n], set, most) {
			return false
		}
		rest = rest[n:]
	}
	return true
}

// addChamber takes the hits of one station and sector, by rising X.
func (s *subsets) addChamber(event int, h *muon.Hits, rows []int32, set *Settings, most int) bool {
	front, back := math.Inf(1), math.Inf(-1)
	for _, row := range rows {
		front, back = min(front, float64(h.Z[row])), max(back, float64(h.Z[row]))
	}
	o := origin{event: event, station: h.Station[rows[0]], sector: orZero(h.Sector, rows[0]), z: (front + back) / 2}
	secant, width := math.Sqrt(1+float64(set.MaxSlope*set.MaxSlope)), stripBins*set.OffsetBin

	// A hit joins each strip that it can reach. Sorting the pairs gives the subsets.
	type pair struct{ strip, place int32 }
	var pairs []pair
	for i, row := range rows {
		across := float64(orZero(h.Radius, row)) + float64(voteSigmas*float64(h.Sigma[row]))
		reach := float64(math.Abs(float64(h.Z[row])-o.z)*set.MaxSlope) + float64(across*secant) + 2*set.OffsetBin
		first, last := math.Floor((float64(h.X[row])-reach)/width), math.Floor((float64(h.X[row])+reach)/width)
		if float64(len(s.tubes)+len(pairs))+last-first >= float64(most) {
			return false
		}
		for strip := int32(first); strip <= int32(last); strip++ {
			pairs = append(pairs, pair{strip, h.Layer[row]<<placeBits | int32(i)})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(int(a.strip-b.strip), int(a.place-b.place)) })
	for len(pairs) > 0 {
		var n int
		var layers uint32
		for ; n < len(pairs) && pairs[n].strip == pairs[0].strip; n++ {
			layers |= 1 << (pairs[n].place >> placeBits)
		}
		if bits.OnesCount32(layers) >= set.MinLayers {
			o.x = float64(float64(pairs[0].strip)*width) - set.OffsetBin
			s.list = append(s.list, subset{int32(len(s.tubes)), int32(len(s.tubes) + n)})
			s.origins = append(s.origins, o)
			for _, p := range pairs[:n] {
				row := rows[p.place&(1<<placeBits-1)]
				s.rows = append(s.rows, row)
				s.tubes = append(s.tubes, tube{
					X: float32(float64(h.X[row]) - o.x), Z: float32(float64(h.Z[row]) - o.z),
					Radius: orZero(h.Radius, row), Sigma: h.Sigma[row], Layer: h.Layer[row],
				})
			}
		}
		pairs = pairs[n:]
	}
	return true
}

// placeBits hold the number of any hit of a valid event.
const placeBits = 20
