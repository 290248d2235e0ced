package petchain

import (
	"strconv"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// Where the features stand in a row. The channels' counts come first.
const (
	hottestDie = petfile.Channels + iota
	hottestChannel
	centreX
	_          // and the centre in y
	columnSums // and then those of the rows

	// Set1 and Set2 are the lengths of the two feature sets. The first is the start of the second.
	Set1 = centreX
	Set2 = columnSums + 2*petfile.Columns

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
	// Centre is the centre of gravity in x and y, in hundredths of a line.
	Centre [2]uint16
	// Dies has a bit for each die that was read out.
	Dies    uint16
	Hottest uint8 // channel
}

// A sensor has one stack's corrections, by die and channel.
type sensor struct {
	gain, perCell [petfile.Dies][4]float32
}

func newSensor(c *petfile.Corrections) *sensor {
	s := new(sensor)
	for i, cells := range c.Cells {
		if s.gain[i/4][i%4] = c.Gain[i]; cells > 0 {
			s.perCell[i/4][i%4] = 1 / float32(cells)
		}
	}
	return s
}

// correct turns a count into photons. A cell fires only once, so when a share u of them has fired, each
// stands for -ln(1-u)/u photons. This takes Pade's approximation, (1 - u/2) / (1 - u + u^2/6), which
// stays finite. The conversions keep products from fusing with sums, on processors that could.
func correct(count, gain, perCell float32) int32 {
	u := count * perCell
	if u > 1 {
		u = 1
	}
	photons := count * gain * (1 - float32(u*0.5)) / (1 + float32(u*(float32(u*(1.0/6))-1)))
	// A float32 of this size has no fraction, so the sum rounds, with halves going to even.
	const whole = 1 << 23
	return int32(photons+whole) - whole
}

// describe sets a single's features, and all of its cluster but the time. Its hits are of different dies.
func (s *sensor) describe(hits []petfile.Hit, row []float32, out *Cluster) {
	for i := range row[:petfile.Channels] {
		row[i] = Missing
	}
	var (
		sums [2][petfile.Columns]int32
		// A count stands above its place, which is inverted so that a tie goes to the lowest.
		topChannel, topDie, photons int32
		dies                        uint16
	)
	for _, h := range hits {
		die, light := h.Die(), int32(0)
		for i := range 4 {
			n, channel := correct(float32(h.Count(i)), s.gain[die][i], s.perCell[die][i]), 4*die+i
			x, y := petfile.Place(channel)
			row[channel] = float32(n)
			sums[0][x] += n
			sums[1][y] += n
			light += n
			topChannel = max(topChannel, n<<placeBits|int32(^channel&placeMask))
		}
		topDie = max(topDie, light<<placeBits|int32(^die&placeMask))
		photons += light
		dies |= 1 << die
	}
	out.Photons, out.Dies, out.Hottest = uint32(photons), dies, uint8(^topChannel&placeMask)
	row[hottestDie], row[hottestChannel] = float32(^topDie&placeMask), float32(out.Hottest)
	for axis := range sums {
		var moment int64
		for i := range petfile.Columns {
			moment += int64(i) * int64(sums[axis][i])
		}
		out.Centre[axis] = middle
		if photons > 0 {
			out.Centre[axis] = uint16(firstColumn + 100*petfile.Pitch*moment/int64(photons))
		}
		if len(row) == Set2 {
			row[centreX+axis] = float32(out.Centre[axis])
			for i := range petfile.Columns {
				row[columnSums+petfile.Columns*axis+i] = float32(sums[axis][i])
			}
		}
	}
}

const (
	placeBits = 6
	placeMask = 1<<placeBits - 1
	// The middles of the stack and of its first column, in hundredths of a line.
	middle      = 100 * (petfile.Lines - 1) / 2
	firstColumn = middle - 100*petfile.Pitch*(petfile.Columns-1)/2

	traySingles = 32
	trayHits    = traySingles * petfile.Dies
)

// A tray holds as many singles as leave their rows in the first cache.
type tray struct {
	// The vector form's own come first, to be aligned. It leaves the sums at zero.
	sums    [traySingles]sums //nolint:unused // by the assembly
	places  places
	photons [trayHits][4]int32 //nolint:unused // by the assembly

	sensor   *sensor
	hits     []petfile.Hit
	clusters []Cluster
	rows     []float32
	width    int
	// owner has each hit's place among the clusters.
	owner [trayHits + 1]uint8

	vector bool
}

// sums gathers a single's hits, channel by channel.
type sums struct { //nolint:unused // by the assembly
	columns, rows      [4][4]int32 // of dies
	topChannel, topDie [4]int32
	dies               int32
	_                  [7]int32
}

// places has, for each die, the inverted numbers of its channels and of itself, and its bit.
type places struct{ channel, die, bit [petfile.Dies][4]int32 }

func newTray(vector bool, width int) *tray {
	t := &tray{vector: vector, width: width}
	for c := range int32(petfile.Channels) {
		die, i := c/4, c%4
		t.places.channel[die][i], t.places.die[die][i], t.places.bit[die][i] = ^c&placeMask, ^die&placeMask, 1<<die
	}
	return t
}

// describeEach sets the rows and clusters.
func (t *tray) describeEach() {
	start := 0
	for i := range t.clusters {
		end := start + 1
		for end < len(t.hits) && t.owner[end] == t.owner[start] {
			end++
		}
		t.sensor.describe(t.hits[start:end], t.rows[i*t.width:][:t.width], &t.clusters[i])
		start = end
	}
}
