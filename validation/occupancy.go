package validation

import (
	"math"

	"github.com/sagitta-hep/sagitta/event"
)

// The cells of an occupancy. Those at the ends hold all that lies beyond.
const (
	etaCells, phiCells = 60, 32
	etaStep            = 0.2
)

// occupancy counts an event's hits by their direction from the origin.
type occupancy []int32

func newOccupancy(hits *event.Hits) occupancy {
	o := make(occupancy, etaCells*phiCells)
	for row := range hits.Len() {
		x, y, z := float64(hits.X[row]), float64(hits.Y[row]), float64(hits.Z[row])
		if r := math.Sqrt(x*x + y*y); r > 0 {
			o[cellOf(math.Asinh(z/r), math.Atan2(y, x))]++
		}
	}
	return o
}

func cellOf(eta, phi float64) int {
	i := min(max(eta/etaStep+etaCells/2, 0), etaCells-1)
	j := min(max((phi/(2*math.Pi)+0.5)*phiCells, 0), phiCells-1)
	return int(i)*phiCells + int(j)
}

// at is NaN for a direction that is not known.
func (o occupancy) at(d direction) float64 {
	if math.IsNaN(d.eta + d.phi) {
		return math.NaN()
	}
	return float64(o[cellOf(d.eta, d.phi)])
}
