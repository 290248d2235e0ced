package backends

import (
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// Op is a way to combine numbers.
type Op uint8

// The reductions.
const (
	// Sum wraps for integers. Of no values it is 0.
	Sum = Op(device.Sum)
	// Min is as Go's min, so NaN wins. Of no values it is the type's greatest, or +Inf.
	Min = Op(device.Min)
	// Max is as Go's max, so NaN wins. Of no values it is the type's least, or -Inf.
	Max = Op(device.Max)
)

// Reduce combines values in an order that depends only on their number, so that a sum of floats has
// the same bits on every exact backend. For float64 the backend needs [Info.Float64].
func Reduce[T int32 | uint32 | float32 | float64](w *Workspace, op Op, values []T) (T, error) {
	q, n := w.queue, len(values)
	if err := w.ready(n); err != nil {
		return 0, err
	}
	device.Resize(q, &w.numbers, device.CeilDiv(n*device.ScalarOf[T]().Size(), 8))
	device.Resize(q, &w.result, 1)
	numbers, result := view[T](w.numbers, n), view[T](w.result, 1)
	copy(numbers, values)
	device.Upload(q, numbers)
	device.Reduce(q, device.Op(op), result, numbers, device.N(n))
	device.Download(q, result)
	if err := w.wait(); err != nil {
		return 0, err
	}
	return result[0], nil
}

// view is the start of a buffer as n elements of another type.
func view[T any](buffer []float64, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer))), n)
}
