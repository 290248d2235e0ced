package petchain

import (
	"math"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/petfile"
)

// Where the features stand in a row. The channels' counts come first.
const (
	hottestDie = petfile.Channels + iota
	hottestChannel
	centreX
	centreY
	columnSums
	rowSums = columnSums + petfile.Columns

	// Set1 and Set2 are the lengths of the two feature sets. The first is the start of the second.
	Set1 = centreX
	Set2 = rowSums + petfile.Columns

	// Missing is the count of a channel whose die was not read out.
	Missing = -1
)

// FeatureNames names feature set 2.
func FeatureNames() []string {
	var names []string
	numbered := func(prefix string, n int) {
		for i := range n {
			names = append(names, prefix+strconv.Itoa(i))
		}
	}
	numbered("c", petfile.Channels)
	names = append(names, "hottest_die", "hottest_channel", "cog_x", "cog_y")
	numbered("column", petfile.Columns)
	numbered("row", petfile.Columns)
	return names
}

// A Cluster is what the chain keeps of a single's hits, beside its features.
type Cluster struct {
	Time    int64
	Photons uint32
	// Dies has a bit for each die that was read out.
	Dies uint16
	// Centre is the centre of gravity in x and y, in hundredths of a line.
	Centre  [2]uint16
	Hottest uint8 // channel
}

// Counts are corrected in fixed point, which is quicker than a logarithm and the same on any processor.
const (
	fillSteps   = petfile.MinCells // into which a channel's range of counts is divided
	maxFill     = 0.95             // beyond which a count says too little of the light
	fillBits    = 20
	stretchBits = 14
	gainBits    = 16
)

// stretches has -ln(1-u)/u, the photons for each fired cell when a share u of the cells has fired.
type stretches [petfile.MaxCount + 1]uint16

func newStretches() *stretches {
	s := &stretches{1 << stretchBits}
	for i := 1; i < len(s); i++ {
		u := min(float64(i)/fillSteps, maxFill)
		s[i] = uint16(math.Round(-math.Log1p(-u) / u * (1 << stretchBits)))
	}
	return s
}

type channel struct{ fill, gain uint64 }

func (c *channel) correct(count uint64, s *stretches) uint64 {
	stretch := uint64(s[(count*c.fill+1<<(fillBits-1))>>fillBits&petfile.MaxCount])
	return (count*c.gain*stretch + 1<<(stretchBits+gainBits-1)) >> (stretchBits + gainBits)
}

// A sensor turns one stack's hits into features.
type sensor struct {
	stretches stretches
	dies      [petfile.Dies][4]channel
	blank     [petfile.Channels]float32
}

func newSensor(c *petfile.Corrections, table *stretches) *sensor {
	s := &sensor{stretches: *table}
	for i, cells := range c.Cells {
		ch := &s.dies[i/4][i%4]
		ch.gain = uint64(math.Round(float64(c.Gain[i]) * (1 << gainBits)))
		if cells > 0 {
			ch.fill = uint64(math.Round(fillSteps * (1 << fillBits) / float64(cells)))
		}
		s.blank[i] = Missing
	}
	return s
}

// describe sets the features, and all of the cluster but its time, from hits of different dies.
func (s *sensor) describe(hits []petfile.Hit, row *[Set2]float32, out *Cluster) {
	*(*[petfile.Channels]float32)(row[:]) = s.blank
	var (
		// Each word holds the sums of a die's two columns, or rows, in its halves.
		columns, rows [4]uint64
		// A count stands above its place, which is inverted so that a tie goes to the lowest.
		topChannel, topDie uint64
		dies               uint32
	)
	for i := range hits {
		word := hits[i].Word
		die := word >> 48 & (petfile.Dies - 1)
		ch := &s.dies[die]
		a := ch[0].correct(word&petfile.MaxCount, &s.stretches)
		b := ch[1].correct(word>>12&petfile.MaxCount, &s.stretches)
		c := ch[2].correct(word>>24&petfile.MaxCount, &s.stretches)
		d := ch[3].correct(word>>36&petfile.MaxCount, &s.stretches)
		counts := (*[4]float32)(row[4*die:])
		counts[0], counts[1], counts[2], counts[3] = float32(int32(a)), float32(int32(b)), float32(int32(c)), float32(int32(d))
		columns[die&3] += a + c + (b+d)<<32
		rows[die>>2] += a + b + (c+d)<<32
		dies |= 1 << die
		die ^= petfile.Dies - 1
		topDie = max(topDie, (a+b+c+d)<<4|die)
		topChannel = max(topChannel, max(a<<6+3, b<<6+2, c<<6+1, d<<6)+die<<2)
	}
	photons, momentX := sums(&columns, (*[petfile.Columns]float32)(row[columnSums:]))
	_, momentY := sums(&rows, (*[petfile.Columns]float32)(row[rowSums:]))
	x, y := uint32(100*(petfile.Lines-1)/2), uint32(100*(petfile.Lines-1)/2)
	if photons > 0 {
		// Column i is at line 0.5 + 4i.
		x, y = 50+uint32(100*petfile.Pitch*momentX/photons), 50+uint32(100*petfile.Pitch*momentY/photons)
	}
	hottest := ^topChannel & (petfile.Channels - 1)
	row[hottestDie], row[hottestChannel] = float32(int32(^topDie&(petfile.Dies-1))), float32(int32(hottest))
	row[centreX], row[centreY] = float32(int32(x)), float32(int32(y))
	out.Photons, out.Dies, out.Centre, out.Hottest = uint32(photons), uint16(dies), [2]uint16{uint16(x), uint16(y)}, uint8(hottest)
}

// sums unpacks eight sums, and returns their total and their first moment.
func sums(packed *[4]uint64, out *[petfile.Columns]float32) (total, moment uint64) {
	a, b, c, d := packed[0], packed[1], packed[2], packed[3]
	out[0], out[1], out[2], out[3] = float32(int32(a)), float32(int32(a>>32)), float32(int32(b)), float32(int32(b>>32))
	out[4], out[5], out[6], out[7] = float32(int32(c)), float32(int32(c>>32)), float32(int32(d)), float32(int32(d>>32))
	all, weighted := a+b+c+d, 2*(b+2*c+3*d)
	return all&math.MaxUint32 + all>>32, weighted&math.MaxUint32 + weighted>>32 + all>>32
}
