package petsim

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// The light. Spreads are standard deviations.
const (
	photonsPerKeV  = 5    // that would fire a cell if the sensor had no gaps
	intrinsic      = 0.04 // relative spread of the light at 511 keV, beyond counting
	depthSlope     = 0.06 // more light from the sensor's end of a crystal than from the face
	coreWidth      = 1.5  // mm, of the light that comes straight through the light guide
	haloWidth      = 6    // mm, of the light that is reflected on its way
	haloShare      = 0.25
	edgeReflection = 0.6
	channelWidth   = 3.2 // mm, sensitive in x
	channelHeight  = 3.9 // mm, sensitive in y
	tileHalf       = petfile.Columns * petfile.Pitch / 2
)

// The dies. Times are in ps.
const (
	channelCells = 3200
	darkCounts   = 0.3 // in a channel's readout
	// Validation looks at where the first photons land, so its threshold on their number is blurred.
	threshold       = 37
	thresholdSpread = 6
	busyShare       = 0.02    // of the time, a die recovers from a dark count that it did not validate
	deadTime        = 700_000 // after a readout
	decayTime       = 40_000  // of the scintillation
	jitter          = 150
)

// A stack is one detector, with the ways in which it differs from the others.
type stack struct {
	number int
	// core and halo have, for each axis and line of crystals, the share of light on each column or row.
	core, halo [2][petfile.Lines][petfile.Columns]float32
	yield      [petfile.Lines][petfile.Lines]float32
	efficiency [petfile.Channels]float64
	cells      [petfile.Channels]float64
	skew       [petfile.Dies]float64
	measured   petfile.Corrections

	awake   [petfile.Dies]int64
	pending []petfile.Hit // by rising time
}

func newStack(seed uint64, number int) *stack {
	rng := rand.New(rand.NewPCG(seed, uint64(number)))
	// Parts beyond three standard deviations would not have been built in.
	normal := func(sigma float64) float64 { return sigma * max(-3, min(3, rng.NormFloat64())) }
	s := &stack{number: number}
	guide, coupling, cable := 1+normal(0.05), 1+normal(0.05), normal(3000)
	for axis, width := range [2]float64{channelWidth, channelHeight} {
		shift := normal(0.2)
		for line := range petfile.Lines {
			s.core[axis][line] = spread(float64(line)+shift, coreWidth*guide, width)
			s.halo[axis][line] = spread(float64(line)+shift, haloWidth*guide, width)
		}
	}
	for y := range s.yield {
		for x := range s.yield[y] {
			s.yield[y][x] = float32(photonsPerKeV * coupling * (1 + normal(0.06)))
		}
	}
	// The corrections are what a test bench would find: near the truth, but not it.
	for d := range s.skew {
		s.skew[d] = cable + normal(700)
		s.measured.Skew[d] = int32(math.Round(s.skew[d] + normal(50)))
	}
	for c := range s.cells {
		s.efficiency[c] = 1 + normal(0.08)
		s.cells[c] = math.Round(channelCells * (0.8 + 0.15*rng.Float64())) // noisy cells are switched off
		s.measured.Gain[c] = float32(math.Round(1e4*(1+normal(0.01))/s.efficiency[c]) / 1e4)
		s.measured.Cells[c] = int32(s.cells[c])
	}
	return s
}

// spread integrates a Gaussian over each column, with its images in the light guide's two edges.
func spread(at, sigma, width float64) (shares [petfile.Columns]float32) {
	const middle = (petfile.Lines - 1) / 2.0
	for i := range shares {
		on := func(source float64) float64 {
			d := petfile.Centre(i) - source
			return (math.Erf((d+width/2)/(sigma*math.Sqrt2)) - math.Erf((d-width/2)/(sigma*math.Sqrt2))) / 2
		}
		shares[i] = float32(on(at) + edgeReflection*(on(2*(middle-tileHalf)-at)+on(2*(middle+tileHalf)-at)))
	}
	return shares
}

// scintillate turns one photon's deposits into hits.
func (s *stack) scintillate(rng *rand.Rand, time int64, deposits []deposit) {
	var light [petfile.Columns][petfile.Columns]float32
	for _, d := range deposits {
		energy := max(0, d.energy+intrinsic*math.Sqrt(d.energy*petfile.PeakEnergy)*rng.NormFloat64())
		photons := s.yield[d.y][d.x] * float32(energy*(1+depthSlope*(d.z/depth-0.5)))
		coreX, haloX := &s.core[0][d.x], &s.halo[0][d.x]
		for row := range light {
			core, halo := photons*(1-haloShare)*s.core[1][d.y][row], photons*haloShare*s.halo[1][d.y][row]
			for column := range light[row] {
				light[row][column] += core*coreX[column] + halo*haloX[column]
			}
		}
	}
	for die := range petfile.Dies {
		x, y := die&3*2, die>>2*2
		e := s.efficiency[4*die:][:4]
		mean := [4]float64{float64(light[y][x]) * e[0], float64(light[y][x+1]) * e[1], float64(light[y+1][x]) * e[2], float64(light[y+1][x+1]) * e[3]}
		// Fewer than one in a thousand dies with so little light would validate.
		if mean[0]+mean[1]+mean[2]+mean[3] > threshold/4 {
			s.read(rng, time, die, &mean)
		}
	}
}

// noise gives a die a hit from noise alone.
func (s *stack) noise(rng *rand.Rand, time int64) {
	s.read(rng, time, rng.IntN(petfile.Dies), &[4]float64{threshold / 4, threshold / 4, threshold / 4, threshold / 4})
}

// read gives a hit if the die is awake and validates the light that it is expected to get.
func (s *stack) read(rng *rand.Rand, time int64, die int, mean *[4]float64) {
	if time < s.awake[die] || rng.Float64() < busyShare {
		return
	}
	var counts [4]int
	sum := 0
	for i, photons := range mean {
		counts[i] = fired(rng, photons+darkCounts, s.cells[4*die+i])
		sum += counts[i]
	}
	if sum == 0 || float64(sum) < threshold+thresholdSpread*rng.NormFloat64() {
		return
	}
	s.awake[die] = time + deadTime
	// The second photon gives the time. The cap keeps a die's hits more than a cluster's window apart.
	delay := min((rng.ExpFloat64()+rng.ExpFloat64())*decayTime/float64(sum), deadTime/2) + jitter*rng.NormFloat64()
	hit := petfile.NewHit(time+int64(delay+s.skew[die]), s.number, die, counts)
	i := len(s.pending)
	for i > 0 && s.pending[i-1].Time > hit.Time {
		i--
	}
	s.pending = slices.Insert(s.pending, i, hit)
}

// fired draws the number of cells that a Poisson number of photons hits. Each cell fires once, with
// the probability 1 - exp(-photons/cells), so the number is binomial.
func fired(rng *rand.Rand, photons, cells float64) int {
	if photons < 4 {
		n := 0
		for term, u := math.Exp(-photons), rng.Float64(); u > term && term > 0; term *= photons / float64(n) {
			u -= term
			n++
		}
		return n
	}
	u := photons / cells
	p := u * (1 - u/2)
	if u > 0.02 {
		p = 1 - math.Exp(-u)
	}
	// Cornish and Fisher's expansion gives the binomial's first three moments. Rounding adds 1/12 to
	// the variance.
	z := rng.NormFloat64()
	n := cells*p + z*math.Sqrt(max(0, cells*p*(1-p)-1.0/12)) + (1-2*p)*(z*z-1)/6
	return int(max(0, min(cells, n+0.5)))
}
