package likelihood

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sagitta-hep/sagitta/likelihood/internal/minimize"
	"github.com/sagitta-hep/sagitta/likelihood/internal/nll"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// A Result is the outcome of a fit. Its JSON is what "sagitta fit --json" prints.
type Result struct {
	// Version is that of the JSON.
	Version int `json:"version"`
	// Events and Outside count the rows inside and outside the observables' ranges.
	Events  int `json:"events"`
	Outside int `json:"outside"`
	// NLLStart is nil if the starting model is not positive at every event.
	NLLStart *float64 `json:"nll_start"`
	NLL      float64  `json:"nll"`
	// Valid says that the search converged, that the covariance is positive definite, that no limit
	// keeps the yields from the data, and that MINOS, if it ran, did not fail.
	Valid bool `json:"valid"`
	// Warnings say why a fit is not valid, and what to mind in one that is.
	Warnings []string `json:"warnings"`
	// EDM is the estimated distance to the minimum, in NLL over the typical weight.
	EDM float64 `json:"edm"`
	// Calls counts the evaluations of the NLL over all events, up to the end of HESSE.
	Calls int `json:"calls"`
	// Parameters has the free ones.
	Parameters map[string]*Estimate `json:"parameters"`
	// Names gives the order of Correlation's rows and columns. Without a covariance, Correlation is nil.
	Names       []string    `json:"names"`
	Correlation [][]float64 `json:"correlation"`
	// Scan, Contour and Study are set by [Likelihood.Explore]. Scan has a value, and the rise in NLL there.
	Scan    [][2]float64 `json:"scan,omitempty"`
	Contour [][2]float64 `json:"contour,omitempty"`
	Study   *Study       `json:"study,omitempty"`

	of   *Likelihood
	best minimize.Point
	// With weights a profile rises by scale/2, not 1/2, at one standard deviation.
	scale []float64
}

// An Estimate is the fitted value of a parameter.
type Estimate struct {
	Value float64 `json:"value"`
	// Error is HESSE's, corrected for weights. It is 0 if there is none.
	Error float64 `json:"error"`
	// Minos is the interval's lower and upper end, less Value. An end that would lie beyond a limit is
	// that limit. It is nil until [Likelihood.Minos] has found it.
	Minos []float64 `json:"minos,omitempty"`
	// AtLimit says that a limit is within half an error, so that the error is unreliable.
	AtLimit bool `json:"at_limit"`
}

// Values returns the fitted values, in the order of [Model.Parameters].
func (r *Result) Values() []float64 { return slices.Clone(r.best.X) }

func (r *Result) warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Result) failf(format string, args ...any) {
	r.Valid = false
	r.warnf(format, args...)
}

// Fit minimises the NLL from the starting values, and takes errors from its second derivatives. A
// search that fails is no error, but a result that is not Valid.
func (l *Likelihood) Fit(ctx context.Context) (*Result, error) {
	r, err := l.fit(ctx)
	return r, l.model.failure(err)
}

func (l *Likelihood) fit(ctx context.Context) (*Result, error) {
	r := &Result{
		Version: 1, Events: l.events.inside, Outside: l.events.outside, Valid: true,
		Warnings: []string{}, Parameters: map[string]*Estimate{}, of: l,
	}
	l.calls = 0
	values := l.model.start()
	start, err := l.evaluate(l.exact, values, nil, nll.LeastDensity)
	if finite(start * l.typical) {
		r.NLLStart = new(start * l.typical)
	}
	if scaled := l.inProportion(values); err == nil && !slices.Equal(scaled, values) {
		values = scaled
		start, err = l.evaluate(l.exact, values, nil, nll.LeastDensity)
	}
	if err == nil && !finite(start) {
		values, err = l.leadBack(ctx, values)
	}
	if err == nil {
		r.best, err = l.problem(ctx, nll.LeastDensity).Minimize(values)
	}
	if err != nil {
		return nil, err
	}
	if !finite(r.best.Value) {
		return nil, fmt.Errorf("the NLL or its gradient is not finite at the values %v", values)
	}
	if r.NLL, r.EDM, r.Calls = r.best.Value*l.typical, min(r.best.Distance, math.MaxFloat64), l.calls; !r.best.Converged {
		r.failf("the search did not converge: it ended an estimated %.2g above the minimum", r.EDM)
	}
	for i, p := range l.model.free {
		r.Parameters[p.Name], r.Names = &Estimate{Value: r.best.X[i]}, append(r.Names, p.Name)
	}
	if len(values) > 0 {
		if err := l.hesse(ctx, r); err != nil {
			return nil, err
		}
	}
	l.checkYields(r)
	return r, l.checkSign(r)
}

func (l *Likelihood) hesse(ctx context.Context, r *Result) error {
	free, best := l.model.free, r.best
	room := func(i int) float64 { return min(best.X[i]-free[i].Min, free[i].Max-best.X[i]) }
	covariance, ok := best.Covariance(func(int) bool { return false })
	// Against a limit the function need not bend upwards, and the others' errors hold with that one fixed.
	pressed := func(i int) bool {
		return room(i)*room(i)*math.Abs(best.Hessian.At(i, i)) < 1e-6 && best.Gradient[i] != 0
	}
	if !ok {
		covariance, ok = best.Covariance(pressed)
	}
	if !ok {
		r.failf("the covariance is not positive definite, so there are no errors: the data do not determine every parameter")
	}
	r.scale = slices.Repeat([]float64{1}, len(free))
	if ok && l.events.weights != nil {
		corrected, err := l.correct(ctx, best.X, covariance)
		if err != nil {
			return err
		}
		for i := range free {
			if plain := covariance.At(i, i); plain > 0 {
				r.scale[i] = corrected.At(i, i) / plain
			}
		}
		covariance = corrected
	}
	for i, p := range free {
		e := r.Parameters[p.Name]
		e.Error = math.Sqrt(max(covariance.At(i, i), 0))
		if e.AtLimit = room(i) <= e.Error/2 || pressed(i); e.AtLimit {
			r.warnf("%s is at a limit of [%g, %g], so its error is unreliable", p.Name, p.Min, p.Max)
		}
		if !ok {
			continue
		}
		// Events far lighter than the typical one can fix a parameter more finely than the search resolves.
		if left := math.Abs(best.Remaining[i]); r.Valid && !e.AtLimit && left > e.Error/10 {
			r.failf("the search did not converge: %s is an estimated %.2g errors from the minimum", p.Name, left/e.Error)
		}
		row := make([]float64, len(free))
		for j := range row {
			if size := math.Sqrt(covariance.At(i, i)) * math.Sqrt(covariance.At(j, j)); size > 0 {
				row[j] = covariance.At(i, j) / size
			}
		}
		row[i] = 1
		r.Correlation = append(r.Correlation, row)
	}
	return nil
}

// correct returns C J C, the covariance of a weighted fit, where J sums w^2 g g' over the events and
// g is the gradient of ln(model). The model has the yields in it, so this covers the extended term.
// Column j of J is the gradient of a likelihood whose weights are w^2 g[j].
func (l *Likelihood) correct(ctx context.Context, values []float64, plain *mat.SymDense) (_ *mat.SymDense, err error) {
	defer func() {
		if restored := l.exact.SetWeights(l.counted.weights); err == nil {
			err = restored
		}
	}()
	n := len(values)
	central, err := l.exact.Densities(values)
	if err != nil {
		return nil, err
	}
	spread, row := mat.NewDense(n, n, nil), make([]float64, n)
	for j, p := range l.model.free {
		if plain.At(j, j) == 0 {
			continue
		}
		moved := slices.Clone(values)
		step := min(1e-5*math.Sqrt(plain.At(j, j)), (p.Max-p.Min)/4)
		if moved[j] += step; moved[j] > p.Max {
			moved[j] -= 2 * step
		}
		weights, err := l.exact.Densities(moved)
		if err != nil {
			return nil, err
		}
		for e, w := range l.counted.weights {
			weights[e] = w * w * (weights[e]/central[e] - 1) / (moved[j] - values[j])
		}
		if err := l.exact.SetWeights(weights); err != nil {
			return nil, err
		}
		if _, _, err := l.exact.LogSum(values, row, nll.LeastDensity); err != nil {
			return nil, err
		}
		if c := p.Constraint; c != nil {
			row[j] += 1 / (c.Sigma * c.Sigma)
		}
		spread.SetRow(j, row)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	var product mat.Dense
	product.Product(plain, spread, plain)
	corrected := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			corrected.SetSym(i, j, (product.At(i, j)+product.At(j, i))/2)
		}
	}
	return corrected, nil
}

// checkSign warns of a model that is negative between its events, where no term of the NLL sees it.
func (l *Likelihood) checkSign(r *Result) error {
	const points = 256
	tree, least := l.model.tree, -1e-9*math.Abs(l.model.total(r.best.X))
	for k, o := range tree.Observables {
		density, err := tree.Root.Project(pdf.Numbers(r.best.X, -1), k)
		if err != nil {
			return err
		}
		for i := range points + 1 {
			if x := o.Low + (o.High-o.Low)*float64(i)/points; real(density(x))*(o.High-o.Low) < least {
				r.warnf("the fitted model is negative at %s = %g", o.Name, x)
				break
			}
		}
	}
	return nil
}
