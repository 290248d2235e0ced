package detgeom

import "sort"

// Field is an axially symmetric magnetic field: uniform along z, or mapped.
type Field struct {
	// Bz is the uniform field. It is not used when there is a Map.
	Bz float64
	// Map is nil for a uniform field.
	Map *FieldMap
	// AxisX and AxisY are where the axis of a Map lies, if the magnet is not centred on the z axis.
	AxisX, AxisY float64
	// Uncertainty is how far the true field may lie from this description, in tesla.
	Uncertainty float64
}

// A FieldMap gives Bz at the nodes of a grid in r and z. It is linear between nodes and constant
// beyond the last.
type FieldMap struct {
	R, Z []float64   // rising, at least two of each
	Bz   [][]float64 // Bz[i][j] is at Z[i], R[j]
}

// At returns the axial and radial field, at a distance r from the field's own axis. The radial part
// follows from Bz, as a field has no sources:
//
//	Br(r, z) = -1/r ∫ dBz/dz r' dr', from 0 to r.
//
// The slope dBz/dz is blended across each node in z, so Br is continuous inside the map and may be
// sampled on any grid. A map must be one that [Detector.Validate] accepts.
func (f *Field) At(r, z float64) (bz, br float64) {
	m := f.Map
	if m == nil {
		return f.Bz, 0
	}
	i, v := locate(m.Z, z)
	j, u := locate(m.R, r)
	low, high := m.Bz[i], m.Bz[i+1]
	bz = lerp(lerp(low[j], low[j+1], u), lerp(high[j], high[j+1], u), v)
	if !(r > 0 && z >= m.Z[0] && z <= m.Z[len(m.Z)-1]) {
		return bz, 0
	}
	return bz, -m.fluxSlope(i, r, z) / r
}

// fluxSlope is the derivative in z of the flux through radius r, over 2 pi. Cell i holds z.
func (m *FieldMap) fluxSlope(i int, r, z float64) float64 {
	length := m.Z[i+1] - m.Z[i]
	neighbour, fromNode := i-1, z-m.Z[i]
	if fromNode > length/2 {
		neighbour, fromNode = i+1, m.Z[i+1]-z
	}
	slope := m.cellFluxSlope(i, r)
	if neighbour < 0 || neighbour > len(m.Z)-2 {
		return slope
	}
	// The blend reaches equally far on both sides of the node, so that it conserves flux.
	width := min(length, m.Z[neighbour+1]-m.Z[neighbour])
	return lerp(slope, m.cellFluxSlope(neighbour, r), max(0, 0.5-fromNode/width))
}

// cellFluxSlope integrates r' dBz/dz from the axis to r, between nodes i and i+1 in z.
func (m *FieldMap) cellFluxSlope(i int, r float64) float64 {
	low, high := m.Bz[i], m.Bz[i+1]
	var sum, r0 float64
	d0 := high[0] - low[0]
	for j, r1 := range m.R {
		if r0 >= r {
			break
		}
		d1 := high[j] - low[j]
		if r1 > r {
			r1, d1 = r, lerp(d0, d1, (r-r0)/(r1-r0))
		}
		sum += (r1 - r0) * (d0*(2*r0+r1) + d1*(r0+2*r1))
		r0, d0 = r1, d1
	}
	sum += 3 * d0 * (r*r - r0*r0)
	return sum / (6 * (m.Z[i+1] - m.Z[i]))
}

// locate returns the cell of the nodes that is nearest to x, and how far along it x lies, from 0 to 1.
func locate(nodes []float64, x float64) (cell int, fraction float64) {
	cell = sort.SearchFloat64s(nodes[1:len(nodes)-1], x)
	return cell, min(max((x-nodes[cell])/(nodes[cell+1]-nodes[cell]), 0), 1)
}

func lerp(a, b, t float64) float64 { return a + t*(b-a) }
