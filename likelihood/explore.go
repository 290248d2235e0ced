package likelihood

import (
	"cmp"
	"context"
	"math"

	"github.com/sagitta-hep/sagitta/backends"
)

// A scan has scanPoints within scanErrors of the minimum, and a contour has contourPoints.
const scanPoints, scanErrors, contourPoints = 21, 3, 24

// An Exploration says what to add to a fit's result. A field left at zero adds nothing.
type Exploration struct {
	// Minos finds every parameter's interval.
	Minos bool
	// Scan names a parameter to profile, over three errors either way.
	Scan string
	// Contour names two parameters, for where their profile has risen by 1/2.
	Contour []string
	// Toys is the number of unweighted toys of the fitted model to study, which Seed decides.
	Toys int
	Seed uint64
}

// Check reports, before any fit, a setting that does not suit the model.
func (e Exploration) Check(m *Model) (err error) {
	if e.Contour != nil && (len(e.Contour) != 2 || e.Contour[0] == e.Contour[1]) {
		err = backends.BadSetting("a contour takes two different parameters, not %q", e.Contour)
	} else if e.Toys != 0 {
		err = checkToys(e.Toys)
	}
	for i, name := range append([]string{e.Scan}, e.Contour...) {
		if _, unknown := m.index(name); i > 0 || name != "" {
			err = cmp.Or(err, unknown)
		}
	}
	return m.failure(err)
}

// Explore adds to r, which is a converged fit of l. After an error r has what was found until then.
func (l *Likelihood) Explore(ctx context.Context, r *Result, e Exploration) error {
	_, _, err := l.around(ctx, r)
	if err = cmp.Or(e.Check(l.model), l.model.failure(err)); e.Minos && err == nil {
		err = l.Minos(ctx, r)
	}
	if e.Scan != "" && err == nil {
		err = l.scanAround(ctx, r, e.Scan)
	}
	if e.Contour != nil && err == nil {
		r.Contour, err = l.Contour(ctx, r, e.Contour[0], e.Contour[1], 0.5, contourPoints)
	}
	if e.Toys > 0 && err == nil {
		c := ToyConfig{Values: r.Values(), Seed: e.Seed}
		if !l.model.extended {
			c.Events = r.Events
		}
		r.Study, err = l.model.Study(ctx, l.given, e.Toys, c)
	}
	return err
}

func (l *Likelihood) scanAround(ctx context.Context, r *Result, name string) error {
	i, _ := l.model.index(name) // it was checked
	p, e := l.model.free[i], r.Parameters[name]
	low, high := max(e.Value-scanErrors*e.Error, p.Min), min(e.Value+scanErrors*e.Error, p.Max)
	values := make([]float64, scanPoints)
	for k := range values {
		values[k] = min(low+(high-low)*float64(k)/(scanPoints-1), high)
	}
	rises, err := l.Scan(ctx, r, name, values)
	r.Scan = nil
	for k, rise := range rises {
		if math.IsNaN(rise) {
			r.warnf("the scan leaves out %s = %g, where no minimum was found", name, values[k])
		} else {
			r.Scan = append(r.Scan, [2]float64{values[k], rise})
		}
	}
	return err
}
