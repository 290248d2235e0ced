package host

import (
	"math"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

type reducers struct {
	int32   reducer[int32]
	uint32  reducer[uint32]
	float32 reducer[float32]
	float64 reducer[float64]
}

func (q *queue) Reduce(op device.Op, elem device.Scalar, dst, src unsafe.Pointer, n device.Count) {
	if !q.OK("reduce", device.CheckReduce(op, elem, n)) {
		return
	}
	r, inf := &q.reducers, math.Inf(1)
	switch elem {
	case device.Int32:
		*(*int32)(dst) = r.int32.run(q, op, src, n, math.MinInt32, math.MaxInt32)
	case device.Uint32:
		*(*uint32)(dst) = r.uint32.run(q, op, src, n, 0, math.MaxUint32)
	case device.Float32:
		x := r.float32.run(q, op, src, n, float32(-inf), float32(inf))
		if math.IsNaN(float64(x)) {
			x = math.Float32frombits(device.NaN32)
		}
		*(*float32)(dst) = x
	case device.Float64:
		x := r.float64.run(q, op, src, n, -inf, inf)
		if math.IsNaN(x) {
			x = math.Float64frombits(device.NaN64)
		}
		*(*float64)(dst) = x
	}
}

// A reducer is the task of reducing each tile, in the order that package device lays down.
type reducer[T device.Number] struct {
	split      // of tiles
	op         device.Op
	identity   T
	src, tiles []T
}

func (r *reducer[T]) run(q *queue, op device.Op, src unsafe.Pointer, n device.Count, least, greatest T) T {
	r.op, r.identity = op, [...]T{device.Sum: 0, device.Min: greatest, device.Max: least}[op]
	r.src = unsafe.Slice((*T)(src), resolve(n))
	r.tiles = resized(r.tiles, device.CeilDiv(len(r.src), device.ReduceTile))
	r.split = q.split(len(r.tiles), 8)
	q.OK("reduce", q.run(r, r.pieces))
	return r.tile(r.tiles)
}

func (r *reducer[T]) do(_, piece int) {
	begin, end := r.bounds(piece)
	for i := begin; i < end; i++ {
		r.tiles[i] = r.tile(r.src[i*device.ReduceTile : min((i+1)*device.ReduceTile, len(r.src))])
	}
}

func (r *reducer[T]) tile(src []T) T {
	var lanes [device.ReduceLanes]T
	for l := range lanes {
		lanes[l] = r.identity
	}
	for len(src) > 0 {
		n := min(len(src), len(lanes))
		combine(r.op, lanes[:], src[:n])
		src = src[n:]
	}
	for half := len(lanes) / 2; half > 0; half /= 2 {
		combine(r.op, lanes[:], lanes[half:2*half])
	}
	return lanes[0]
}

func combine[T device.Number](op device.Op, lanes, src []T) {
	lanes = lanes[:len(src)]
	switch op {
	case device.Sum:
		for l, x := range src {
			lanes[l] += x
		}
	case device.Min:
		for l, x := range src {
			lanes[l] = min(lanes[l], x)
		}
	case device.Max:
		for l, x := range src {
			lanes[l] = max(lanes[l], x)
		}
	}
}
