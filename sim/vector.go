package sim

import "math"

type vector struct{ x, y, z float64 }

// plus returns v + t w.
func (v vector) plus(t float64, w vector) vector {
	return vector{v.x + t*w.x, v.y + t*w.y, v.z + t*w.z}
}

func (v vector) times(t float64) vector { return vector{t * v.x, t * v.y, t * v.z} }

func (v vector) cross(w vector) vector {
	return vector{v.y*w.z - v.z*w.y, v.z*w.x - v.x*w.z, v.x*w.y - v.y*w.x}
}

func (v vector) length() float64 { return math.Sqrt(v.x*v.x + v.y*v.y + v.z*v.z) }

func (v vector) transverse() float64 { return math.Sqrt(v.x*v.x + v.y*v.y) }

func (v vector) unit() vector { return v.times(1 / v.length()) }

// radial is the unit vector that points away from the z axis. On the axis it points along x.
func (v vector) radial() vector {
	r := v.transverse()
	if r == 0 {
		return vector{x: 1}
	}
	return vector{x: v.x / r, y: v.y / r}
}

// azimuthal is the unit vector in which phi rises.
func (v vector) azimuthal() vector {
	u := v.radial()
	return vector{x: -u.y, y: u.x}
}

// rounded keeps float32's digits. That drops the last bits, in which platforms' sines, logarithms
// and fused multiplications differ.
func (v vector) rounded() vector {
	return vector{float64(float32(v.x)), float64(float32(v.y)), float64(float32(v.z))}
}
