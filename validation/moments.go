package validation

import "math"

// Moments summarise a sample. Nothing is trimmed, so tails count in full.
type Moments struct {
	// N is the size of the sample.
	N int

	mean    float64
	squares float64 // of the distances from the mean, summed
}

// Mean is NaN for an empty sample.
func (m Moments) Mean() float64 {
	if m.N == 0 {
		return math.NaN()
	}
	return m.mean
}

// Width is the standard deviation, and NaN for fewer than two values.
func (m Moments) Width() float64 {
	if m.N < 2 {
		return math.NaN()
	}
	return math.Sqrt(m.squares / float64(m.N-1))
}

func (m *Moments) fill(x float64) { m.add(Moments{N: 1, mean: x}) }

// add pools two samples about their means, which loses no digits when a mean dwarfs the width.
func (m *Moments) add(other Moments) {
	if other.N == 0 {
		return
	}
	shift, share := other.mean-m.mean, float64(other.N)/float64(m.N+other.N)
	m.squares += other.squares + shift*shift*float64(m.N)*share
	m.mean += shift * share
	m.N += other.N
}
