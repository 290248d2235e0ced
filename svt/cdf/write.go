package cdf

import (
	"bufio"
	"fmt"
	"math"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/table"
)

func (t *track) leftOut() int32 { return t.Set % siliconLayers }

// WriteCSV writes a row for each track. Parameters are in the constants' own units.
func (r *Result) WriteCSV(path string) error {
	whole := func(name string, of func(*track) int32) table.Output {
		return table.Computed(name, func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(of(&r.Tracks[row])), 10) })
	}
	number := func(name string, of func(*track) float32) table.Output {
		return table.FloatsAt(name, func(row int) float32 { return of(&r.Tracks[row]) })
	}
	columns := []table.Output{
		whole("event", func(t *track) int32 { return t.event + 1 }),
		whole("road", func(t *track) int32 { return int32(t.road) }),
		number("curvature", func(t *track) float32 { return t.Curvature }),
		number("d0", func(t *track) float32 { return t.D0 }),
		number("phi", func(t *track) float32 { return t.Phi }),
		number("chi2", func(t *track) float32 { return t.Chi2 }),
		whole("half_barrel", func(t *track) int32 { return t.Set / siliconLayers }),
		whole("layer_left_out", (*track).leftOut),
		whole("drift_phi", func(t *track) int32 { return driftPhi(t.Hits.Drift) }),
		whole("drift_curvature", func(t *track) int32 { return driftCurvature(t.Hits.Drift) }),
	}
	for k := range int32(siliconLayers) {
		columns = append(columns, whole(fmt.Sprint("x", k), func(t *track) int32 {
			if t.Hits.Absent == k {
				return -1
			}
			return int32(t.Hits.Hits[k] & coordinateMask)
		}))
	}
	return table.Write(path, len(r.Tracks), columns...)
}

// WriteWords writes seven words for each track, and each event's last word with its new parity.
func (r *Result) WriteWords(path string) error {
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		tracks := r.Tracks
		for event := 0; event <= r.Events; event++ {
			var all uint32
			for ; len(tracks) > 0 && int(tracks[0].event) == event; tracks = tracks[1:] {
				for _, word := range r.constants.pack(&tracks[0]) {
					all ^= word
					fmt.Fprintf(w, "%06x\n", word)
				}
			}
			if event < r.Events {
				fmt.Fprintf(w, "%06x\n", ending(r.endings[event], all))
			}
		}
		return nil
	})
}

// overflowFlag is set in a track's status if a number was too large for its field. The bits below
// it have the layer that the fit left out.
const overflowFlag = 8

func (c *Constants) pack(t *track) [7]uint32 {
	status, steps := uint32(t.leftOut()), c.steps[t.Set]
	size := func(value float32, bits int) uint32 {
		n, most := math.Round(math.Abs(float64(value))), float64(int(1)<<bits-1)
		if n > most {
			n, status = most, status|overflowFlag
		}
		return uint32(n)
	}
	signed := func(value float32, bits int) uint32 {
		n := size(value, bits)
		if value < 0 && n != 0 {
			n |= 1 << bits
		}
		return n
	}
	const phiSteps = 1 << 13
	turns := float64(t.Phi)/(2*math.Pi) + float64(c.wedge)/wedges
	phi := uint32(math.Round((turns-math.Floor(turns))*phiSteps)) % phiSteps
	outermost := siliconLayers - 1 - one(t.leftOut() == siliconLayers-1)
	z := uint32(t.Set/siliconLayers | barrelOf(t.Hits.Hits[outermost])<<3)
	x := func(layer int) uint32 { return t.Hits.Hits[layer] & 0x3ff }
	words := [7]uint32{
		phi | z<<13 | 1<<20,
		signed(t.D0/steps[1], 9) | signed(t.Curvature/steps[0], 8)<<10,
		t.road&(1<<17-1) | uint32(c.wedge)<<17,
		x(0) | x(1)<<10,
		x(2) | x(3)<<10,
		x(4) | size(t.Chi2, 11)<<10,
	}
	words[6] = t.Hits.Hits[driftLayer]&0x1ff | status<<9 | endPacket
	return words
}
