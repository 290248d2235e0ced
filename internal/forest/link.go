package forest

import "math"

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
)

// A Link turns margins into predictions. The zero Link leaves them as they are.
type Link struct {
	Function Function
	Scale    float64
	// Average divides the margins by the number of rounds first.
	Average bool
}

// Predictions is the number of predictions of a row.
func (f *Forest) Predictions() int {
	if f.Link.Function == ArgMax {
		return 1
	}
	return f.Outputs()
}

// Finish takes the sums of any number of rows, which it may change into the margins that the library
// reports, and sets pred, unless that is nil.
func (f *Forest) Finish(raw, pred []float64) {
	copy(pred, raw)
	if f.Link.Function == Sigmoid {
		for i, x := range pred {
			pred[i] = 1 / (1 + math.Exp(-x))
		}
	}
}
