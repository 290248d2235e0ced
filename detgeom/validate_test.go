package detgeom_test

import (
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
)

func TestValidateRefusesEveryNonFiniteNumber(t *testing.T) {
	d := fixture()
	b, m := &d.BeamSpot, d.Field.Map
	numbers := []*float64{&b.X, &b.Y, &b.Z, &b.SigmaXY, &b.SigmaZ, &d.Field.Bz, &d.Field.AxisX, &d.Field.AxisY, &d.Field.Uncertainty, &m.R[1], &m.Z[0], &m.Bz[2][1]}
	for i := range d.Layers {
		l := &d.Layers[i]
		numbers = append(numbers, &l.Position, &l.Min, &l.Max, &l.Thickness, &l.SigmaRPhi, &l.SigmaAlong, &l.Material, &l.Efficiency, &l.Overlap)
	}
	for i, number := range numbers {
		good := *number
		for _, *number = range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			if d.Validate() == nil {
				t.Errorf("number %d may be %v", i, *number)
			}
		}
		*number = good
	}
	if err := d.Validate(); err != nil {
		t.Error(err)
	}
}

func TestValidateNamesTheCause(t *testing.T) {
	for want, spoil := range map[string]func(*detgeom.Detector){
		"layer lists 0 sensitive layers": func(d *detgeom.Detector) { d.Layers = nil },
		"layer[2].shape is 9":            func(d *detgeom.Detector) { d.Layers[1].Shape = 9 },
		"layer[2].sigma_rphi is 0":       func(d *detgeom.Detector) { d.Layers[1].SigmaRPhi = 0 },
		"must be marked passive":         func(d *detgeom.Detector) { d.Layers[1].Efficiency = 0 },
		"layer[4].r[1] is -1":            func(d *detgeom.Detector) { d.Layers[3].Min = -1 },
		"field.map.r has 0 nodes":        func(d *detgeom.Detector) { d.Field.Map = &detgeom.FieldMap{} },
	} {
		d := fixture()
		spoil(d)
		wantError(t, d.Validate(), want)
	}
	wantError(t, (*detgeom.Detector)(nil).Validate(), "nil")
}
