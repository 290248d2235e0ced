package forest

import (
	"math"
	"slices"
)

// A Function makes a row's predictions of its margins.
type Function uint8

// The functions, of a margin x.
const (
	Identity     Function = iota
	Sigmoid               // 1 / (1 + exp(-Scale x))
	Exp                   // exp(x)
	Softplus              // log(1 + exp(x))
	SignedSquare          // x |x|
	Step                  // 1 if x > 0, else 0
	Softmax               // exp(x) over its sum for the row
	ArgMax                // the number of the row's first greatest margin
	Sorted                // the row's margins in rising order, so that quantiles do not cross
)

// A Link turns margins into predictions. The zero Link leaves them as they are.
type Link struct {
	Function Function
	// Scale is 1 for XGBoost.
	Scale float64
	// Average divides the margins by the number of rounds first. Only LightGBM's random forests do.
	Average bool
}

// Predictions is the number of predictions of a row.
func (f *Forest) Predictions() int {
	if f.Link.Function == ArgMax {
		return 1
	}
	return f.Outputs()
}

// Finish sets pred, unless that is nil, to the predictions for the margins of any number of rows.
// It leaves raw as it is, unless the two are one slice. Its bits are the same on every processor.
func (f *Forest) Finish(raw, pred []float64) {
	switch {
	case pred == nil:
	case f.Link.Function == Identity && !f.Link.Average:
		copy(pred, raw)
	case f.Link.Function == ArgMax:
		n := f.Outputs()
		for i := range pred {
			row := raw[i*n:][:n]
			pred[i] = float64(max(slices.Index(row, slices.Max(row)), 0))
		}
	case f.Library == XGBoost:
		f.applyNarrow(raw, pred)
	default:
		if rounds := float64(f.Rounds()); f.Link.Average && rounds > 0 {
			for i, x := range raw {
				pred[i] = x / rounds
			}
			raw = pred
		}
		f.apply(raw, pred)
	}
}

// applyNarrow is for the functions whose float32 results, as XGBoost gives them, can be had more cheaply.
func (f *Forest) applyNarrow(raw, pred []float64) {
	pred = pred[:len(raw)]
	switch f.Link.Function {
	case Sigmoid:
		for i, x := range raw {
			pred[i] = float64(float32(1 / (1 + roughExp(inSteps(-x)))))
		}
	case Exp:
		for i, x := range raw {
			pred[i] = float64(float32(roughExp(inSteps(x))))
		}
	case Softmax:
		for at, n := 0, f.Outputs(); at < len(raw); at += n {
			top, sum := slices.Max(raw[at:at+n]), 0.0
			for i := at; i < at+n; i++ {
				// XGBoost rounds the difference, which moves a small probability by more than its last bit.
				pred[i] = roughExp(inSteps(float64(float32(raw[i] - top))))
				sum += pred[i]
			}
			for i, scale := at, 1/sum; i < at+n; i++ {
				pred[i] = float64(float32(pred[i] * scale))
			}
		}
	default:
		f.apply(raw, pred)
	}
}

func (f *Forest) apply(raw, pred []float64) {
	pred = pred[:len(raw)]
	switch f.Link.Function {
	case Sigmoid:
		scale := -f.Link.Scale
		for i, x := range raw {
			pred[i] = 1 / (1 + exp(float64(scale*x)))
		}
	case Exp:
		for i, x := range raw {
			pred[i] = exp(x)
		}
	case Softplus:
		for i, x := range raw {
			pred[i] = max(x, 0) + log1p(exp(-math.Abs(x)))
		}
	case SignedSquare:
		for i, x := range raw {
			pred[i] = x * math.Abs(x)
		}
	case Step:
		for i, x := range raw {
			if pred[i] = 0; x > 0 {
				pred[i] = 1
			}
		}
	case Softmax:
		for at, n := 0, f.Outputs(); at < len(raw); at += n {
			softmax(raw[at:at+n], pred[at:at+n])
		}
	case Sorted:
		copy(pred, raw)
		for at, n := 0, f.Outputs(); at < len(raw); at += n {
			slices.Sort(pred[at : at+n])
		}
	default:
		copy(pred, raw)
	}
}

func softmax(raw, pred []float64) {
	top, sum := slices.Max(raw), 0.0
	for i, x := range raw {
		pred[i] = exp(x - top)
		sum += pred[i]
	}
	scale := 1 / sum
	for i, e := range pred {
		pred[i] = e * scale
	}
}
