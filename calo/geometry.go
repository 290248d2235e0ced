package calo

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/calo/internal/topo"
)

// The limits keep every sum of a cluster finite, and the work for an event in proportion.
const (
	maxNeighbours = 1024    // of a cell
	maxListed     = 1 << 25 // neighbours of all cells
	maxLength     = 1e6     // mm
	maxEnergy     = 1e9     // GeV
	minNoise      = 1e-12   // GeV
)

// A Cell describes one cell of a calorimeter.
type Cell struct {
	ID uint64
	// X, Y and Z are its centre, which is off the z axis.
	X, Y, Z float32
	// Depth is how far the centre lies behind the calorimeter's face.
	Depth float32
	// Noise is the RMS of its energy in the absence of a signal, and is above 0.
	Noise float32
	// NoPeak keeps it from being a local maximum, around which a cluster is split.
	NoPeak bool
	// Neighbours are the ids of the cells that it touches, up to 1,024. Each of those must list it too.
	Neighbours []uint64
}

// A Geometry is a calorimeter's cells. It never changes, and may be shared between goroutines.
type Geometry struct {
	cells   *topo.Geometry
	builtin *topo.Calorimeter // nil for a user's own
}

// NewGeometry checks and copies up to 2,097,152 cells, which may come in any order.
func NewGeometry(cells []Cell) (*Geometry, error) {
	g, _, err := newGeometry(cells)
	return g, prefixed(err)
}

// newGeometry also says which of the cells an error is about, or -1.
func newGeometry(cells []Cell) (*Geometry, int, error) {
	if len(cells) == 0 || len(cells) > topo.MaxCells {
		return nil, -1, fmt.Errorf("a geometry has from 1 to %d cells, not %d", topo.MaxCells, len(cells))
	}
	order, listed := make([]int, len(cells)), 0
	for i, c := range cells {
		order[i], listed = i, listed+len(c.Neighbours)
	}
	if listed > maxListed {
		return nil, -1, fmt.Errorf("the cells list %d neighbours in all, and the limit is %d", listed, maxListed)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cells[a].ID, cells[b].ID) })
	ids := make([]uint64, len(cells))
	for k, i := range order {
		if ids[k] = cells[i].ID; k > 0 && ids[k] == ids[k-1] {
			return nil, i, fmt.Errorf("cell %d is listed twice", ids[k])
		}
	}
	g := new(topo.Geometry)
	for _, i := range order {
		c := &cells[i]
		neighbours, err := c.check(ids)
		if err != nil {
			return nil, i, fmt.Errorf("cell %d: %w", c.ID, err)
		}
		g.Add(c.ID, topo.Point{X: c.X, Y: c.Y, Z: c.Z}, c.Depth, c.Noise, c.NoPeak, neighbours)
	}
	if a, b, found := g.OneSided(); found {
		return nil, order[a], fmt.Errorf("cell %d lists %d as a neighbour, but %[2]d does not list %[1]d: the list is one-sided", ids[a], ids[b])
	}
	return &Geometry{cells: g}, -1, nil
}

func within(x float32, limit float64) bool { return math.Abs(float64(x)) <= limit }

func checkNoise(noise float64) error {
	if !(noise >= minNoise && noise <= maxEnergy) {
		return fmt.Errorf("noise must be above 0, from %g to %g GeV, but is %.7g", minNoise, maxEnergy, noise)
	}
	return nil
}

// check returns the indices of the cell's neighbours among the rising ids.
func (c *Cell) check(ids []uint64) ([]int32, error) {
	switch {
	case !within(c.X, maxLength) || !within(c.Y, maxLength) || !within(c.Z, maxLength) || !within(c.Depth, maxLength):
		return nil, fmt.Errorf("position (%v, %v, %v) and depth %v must be within %g mm of 0", c.X, c.Y, c.Z, c.Depth, maxLength)
	case c.X == 0 && c.Y == 0:
		return nil, fmt.Errorf("position (0, 0, %v) is on the z axis, so it has no eta or phi", c.Z)
	case len(c.Neighbours) > maxNeighbours:
		return nil, fmt.Errorf("%d neighbours are more than the limit of %d", len(c.Neighbours), maxNeighbours)
	}
	neighbours := make([]int32, len(c.Neighbours))
	for k, id := range slices.Sorted(slices.Values(c.Neighbours)) {
		index, known := slices.BinarySearch(ids, id)
		switch neighbours[k] = int32(index); {
		case !known:
			return nil, fmt.Errorf("neighbour %d is an unknown cell", id)
		case id == c.ID:
			return nil, fmt.Errorf("neighbour %d is the cell itself", id)
		case k > 0 && neighbours[k] == neighbours[k-1]:
			return nil, fmt.Errorf("neighbour %d is listed twice", id)
		}
	}
	return neighbours, checkNoise(float64(c.Noise))
}

// Len is the number of cells.
func (g *Geometry) Len() int {
	if g == nil || g.cells == nil {
		return 0
	}
	return len(g.cells.IDs)
}

// Cell returns a copy of cell i, where 0 <= i < Len and cells are counted by rising id.
func (g *Geometry) Cell(i int) Cell {
	t := g.cells
	c := Cell{
		ID: t.IDs[i], X: t.Points[i].X, Y: t.Points[i].Y, Z: t.Points[i].Z,
		Depth: t.Directions[i].Depth, Noise: t.Noise[i], NoPeak: t.NoPeak[i] != 0,
	}
	for _, other := range slices.Backward(t.Neighbours(i)) {
		c.Neighbours = append(c.Neighbours, t.IDs[other])
	}
	return c
}
