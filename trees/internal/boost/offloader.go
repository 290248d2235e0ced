package boost

import (
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// An offloader evaluates forests on a queue, where it keeps each one that it has met.
type offloader struct {
	queue  device.Queue
	copies map[*nodes]*resident
	values []float32
	sums32 []float32
	sums64 []float64
}

// A resident is a forest in a queue's buffers.
type resident struct {
	trees  nodes
	base32 []float32
	base64 []float64
}

func (o *offloader) resident(f *forest.Forest, n *nodes) *resident {
	if r := o.copies[n]; r != nil {
		return r
	}
	q := o.queue
	r := &resident{
		trees:  nodes{device.Copy(q, n.Nodes), device.Copy(q, n.Keys), device.Copy(q, n.Roots), device.Copy(q, n.Starts)},
		base32: device.Make[float32](q, len(f.Base)),
		base64: device.Copy(q, f.Base),
	}
	for i, base := range f.Base {
		r.base32[i] = float32(base)
	}
	device.Upload(q, r.base32)
	o.copies[n] = r
	return r
}

func (o *offloader) sums(f *forest.Forest, n *nodes, rows []float32, raw []float64) error {
	q, r := o.queue, o.resident(f, n)
	device.Resize(q, &o.values, len(rows))
	copy(o.values, rows)
	device.Upload(q, o.values)
	features, count := int32(f.Features), int32(len(rows)/f.Features)
	if f.Library == forest.LightGBM {
		device.Resize(q, &o.sums64, len(raw))
		sumLeaves64Kernel.Run(q, device.N(len(raw)), &walkArgs64{r.trees, r.base64, features, count, o.values, o.sums64})
		return collect(q, raw, o.sums64, f.Outputs())
	}
	device.Resize(q, &o.sums32, len(raw))
	sumLeaves32Kernel.Run(q, device.N(len(raw)), &walkArgs32{r.trees, r.base32, features, count, o.values, o.sums32})
	return collect(q, raw, o.sums32, f.Outputs())
}

// collect fetches sums, which are by output, into raw, which is by row.
func collect[T float32 | float64](q device.Queue, raw []float64, sums []T, outputs int) error {
	device.Download(q, sums)
	if err := q.Wait(); err != nil {
		return err
	}
	rows := len(raw) / outputs
	for output := range outputs {
		for row, sum := range sums[output*rows:][:rows] {
			raw[row*outputs+output] = float64(sum)
		}
	}
	return nil
}
