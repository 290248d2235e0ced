package device

// The order of a reduction. The source is cut into tiles of ReduceTile elements. In a tile, lane l
// of ReduceLanes starts from the identity and takes in elements l, l+ReduceLanes and so on. Then
// the upper half of the lanes is folded onto the lower until one is left. The tiles' results are
// combined in the same way, as one tile of any length.
//
// Integer sums wrap. Min and Max follow Go's min and max, so NaN wins and -0 is below +0. A NaN
// result is the quiet NaN with no sign or payload. No elements give the identity: 0 for Sum, and
// for Min and Max the type's greatest and least value, which for floats are infinite.
const (
	ReduceLanes = 256
	ReduceTile  = 16 * ReduceLanes
)

// The bits of a reduction's NaN.
const (
	NaN32 = 0x7fc << 20
	NaN64 = 0x7ff8 << 48
)

// Size is the number of bytes in a scalar.
func (s Scalar) Size() int {
	if s == Float64 {
		return 8
	}
	return 4
}

// Number is the Go types of the scalars.
type Number interface {
	int32 | uint32 | float32 | float64
}

// ScalarOf is the scalar whose Go type is T.
func ScalarOf[T Number]() Scalar {
	switch any(T(0)).(type) {
	case int32:
		return Int32
	case uint32:
		return Uint32
	case float32:
		return Float32
	}
	return Float64
}

// Reduce combines the first n elements of src into the first of dst.
func Reduce[T Number](q Queue, op Op, dst, src []T, n Count) {
	q.Reduce(op, ScalarOf[T](), address(dst[:1]), address(src[:max(n.Max, 0)]), n)
}
