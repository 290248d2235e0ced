package forest

// A Link turns margins into predictions.
type Link struct{}

// Predictions is the number of predictions of a row.
func (f *Forest) Predictions() int { return f.Outputs() }

// Finish takes the sums of any number of rows, which it may change into the margins that the library
// reports, and sets pred, unless that is nil.
func (f *Forest) Finish(raw, pred []float64) { copy(pred, raw) }
