package petsim

import (
	"math"
	"math/rand/v2"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// The crystals are LYSO, taken as one block. Lengths are in mm.
const (
	depth = 12
	// The coefficients of attenuation at 511 keV, per mm. Rayleigh scatter is left out.
	photoelectric = 0.027
	compton       = 0.055
	// A photon below this energy, in keV, does not leave its crystal.
	localEnergy = 60
)

// A photon is in a stack's frame: x and y run from 0 to 30, and z from the face to the sensor.
type photon struct{ at, along [3]float64 }

// A deposit is energy, in keV, left in a crystal at a depth.
type deposit struct {
	x, y      int
	z, energy float64
}

// transport follows a photon of 511 keV until it is absorbed or leaves, and appends what it deposits.
func transport(rng *rand.Rand, p photon, deposits []deposit) []deposit {
	energy, absorb, scatter := float64(petfile.PeakEnergy), photoelectric, compton
	for {
		path := rng.ExpFloat64() / (absorb + scatter)
		for i := range p.at {
			p.at[i] += path * p.along[i]
		}
		x, y, z := p.at[0], p.at[1], p.at[2]
		if !(x >= 0 && x < petfile.Lines && y >= 0 && y < petfile.Lines && z >= 0 && z < depth) {
			return deposits
		}
		left, cos := 0.0, 0.0
		if rng.Float64()*(absorb+scatter) < scatter {
			left, cos = kleinNishina(rng, energy)
		}
		if left < localEnergy {
			return append(deposits, deposit{int(x), int(y), z, energy})
		}
		deposits = append(deposits, deposit{int(x), int(y), z, energy - left})
		energy, p.along = left, turn(p.along, cos, 2*math.Pi*rng.Float64())
		k := energy / petfile.PeakEnergy
		// Above lutetium's K edge, absorption falls about as E^-2.5.
		absorb, scatter = photoelectric/(k*k*math.Sqrt(k)), compton*crossSection(k)/crossSection(1)
	}
}

// crossSection is Klein and Nishina's total, up to a factor, at k electron masses.
func crossSection(k float64) float64 {
	s := 1 + 2*k
	l := math.Log(s)
	return (1+k)/(k*k)*(2*(1+k)/s-l/k) + l/(2*k) - (1+3*k)/(s*s)
}

// kleinNishina draws a scattered photon's energy and the cosine of its angle.
func kleinNishina(rng *rand.Rand, energy float64) (left, cos float64) {
	for {
		cos = 2*rng.Float64() - 1
		r := 1 / (1 + energy/petfile.PeakEnergy*(1-cos))
		if 2*rng.Float64() < r*r*(r+1/r-1+cos*cos) {
			return r * energy, cos
		}
	}
}

// turn returns the unit vector at a polar and an azimuthal angle from d.
func turn(d [3]float64, cos, phi float64) [3]float64 {
	sin := math.Sqrt(1 - cos*cos)
	v, u := math.Sincos(phi)
	u, v = u*sin, v*sin
	across := math.Sqrt(d[0]*d[0] + d[1]*d[1])
	if across < 1e-9 {
		return [3]float64{u, v, cos * d[2]}
	}
	return [3]float64{
		cos*d[0] + (u*d[0]*d[2]-v*d[1])/across,
		cos*d[1] + (u*d[1]*d[2]+v*d[0])/across,
		cos*d[2] - u*across,
	}
}
