// Package kernel holds the operations that kernels may use beyond Go's operators. The generator
// knows each by name, and every backend gives the bits of the Go written here.
package kernel

import (
	"iter"
	"math"
	"sync/atomic"
	"unsafe"
)

// Float is a floating-point lane.
type Float interface{ float32 | float64 }

// Number is any lane.
type Number interface{ int32 | uint32 | Float }

// Sqrt is the correctly rounded square root.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Abs clears the sign of x.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Floor rounds x down to a whole number.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Min is a if a < b, and otherwise b: so b if either is NaN.
func Min[T Number](a, b T) T {
	if a < b {
		return a
	}
	return b
}

// Max is a if a > b, and otherwise b: so b if either is NaN.
func Max[T Number](a, b T) T {
	if a > b {
		return a
	}
	return b
}

// Select is a if cond holds, and otherwise b.
func Select[T Number](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

// Int rounds x towards zero. NaN and values out of range give math.MinInt32.
func Int[T Float](x T) int32 {
	if x >= -(1<<31) && x < 1<<31 {
		return int32(x)
	}
	return math.MinInt32
}

// Bits is the encoding of x.
func Bits(x float32) uint32 { return math.Float32bits(x) }

// FromBits is the number that b encodes.
func FromBits(b uint32) float32 { return math.Float32frombits(b) }

// Words returns the two halves of the encoding of x.
func Words(x float64) (high, low uint32) {
	b := math.Float64bits(x)
	return uint32(b >> 32), uint32(b)
}

// FromWords is the number that the two halves encode.
func FromWords(high, low uint32) float64 { return math.Float64frombits(uint64(high)<<32 | uint64(low)) }

// FMA is x*y + z, rounded once.
func FMA[T Float](x, y, z T) T {
	if unsafe.Sizeof(x) == 8 {
		return T(math.FMA(float64(x), float64(y), float64(z)))
	}
	// The product is exact in float64. If the sum is not, rounding it to an odd last bit keeps the
	// second rounding from seeing a tie that is none.
	product, addend := float64(float64(x)*float64(y)), float64(z)
	sum := product + addend
	part := sum - product
	lost := (product - (sum - part)) + (addend - part)
	bits := math.Float64bits(sum)
	if lost < 0 || lost > 0 {
		if (lost < 0) != (sum < 0) {
			bits--
		}
		bits |= 1
	}
	return T(math.Float64frombits(bits))
}

// Uniform yields x once. On vector units the loop's body runs once for each distinct x among the
// lanes, so that what is indexed by it is one scalar load in place of a gather.
func Uniform(x int32) iter.Seq[int32] {
	return func(yield func(int32) bool) { yield(x) }
}

// AtomicAdd adds v to s[i].
func AtomicAdd(s []int32, i, v int32) { atomic.AddInt32(&s[i], v) }

// AtomicMax raises s[i] to v.
func AtomicMax(s []int32, i, v int32) {
	for {
		old := atomic.LoadInt32(&s[i])
		if old >= v || atomic.CompareAndSwapInt32(&s[i], old, v) {
			return
		}
	}
}
