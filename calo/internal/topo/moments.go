package topo

import (
	"context"
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// shareLength is the distance in mm over which a shower's claim on a cell falls by a factor of e.
const shareLength = 50

// A Share is a cell's part in a piece, which counts from 0. Rival is the other piece that has a
// part in the cell, if there is one.
type Share struct{ Cell, Piece, Rival int32 }

// Moments describe a piece. All but the energy are means or RMS widths, weighted by |E|.
type Moments struct {
	Energy, Eta, Phi, EtaWidth, PhiWidth, Depth float32
	Cells                                       int32
}

// A core is the sum of |E| over the cells that a piece has to itself, and their centre.
type core struct {
	Energy float32
	At     Point
}

type momentArgs struct {
	Energy     []float32
	Points     []Point
	Directions []Direction
	Members    []member
	Owners     []owners

	Shares  []Share // by cell, then piece
	Weights []float32
	Keys    []uint32
	Order   []int32 // the shares by piece, then cell, which is the order of every sum

	Start   []int32 // of each piece in Order
	Cores   []core
	Moments []Moments
}

// listShares runs twice for each member.
//
//sagitta:kernel
func listShares(i int32, a *momentArgs) (Share, bool) {
	cell := a.Members[i>>1].Cell
	o, first := a.Owners[cell], i&1 == 0
	s := Share{Cell: cell, Piece: kernel.Select(first, o.First, o.Second), Rival: kernel.Select(first, o.Second, o.First)}
	return s, s.Piece != nobody
}

//sagitta:kernel
func keyShares(i int32, a *momentArgs) {
	piece := a.Shares[i].Piece
	a.Keys[i], a.Order[i] = uint32(piece), i
	kernel.AtomicAdd(a.Start, piece, 1)
}

// A sum is compensated as by Kahan, since not every device has double precision.
type sum struct{ Value, Lost float32 }

func (s *sum) add(x float32) {
	y := x - s.Lost
	next := s.Value + y
	s.Value, s.Lost = next, (next-s.Value)-y
}

//sagitta:kernel
func findCores(k int32, a *momentArgs) {
	var c core
	for j, end := a.Start[k], a.Start[k+1]; j < end; j++ {
		if s := a.Shares[a.Order[j]]; s.Rival == nobody {
			e, p := kernel.Abs(a.Energy[s.Cell]), a.Points[s.Cell]
			c = core{Energy: c.Energy + e, At: Point{X: c.At.X + e*p.X, Y: c.At.Y + e*p.Y, Z: c.At.Z + e*p.Z}}
		}
	}
	a.Cores[k] = core{Energy: c.Energy, At: Point{X: c.At.X / c.Energy, Y: c.At.Y / c.Energy, Z: c.At.Z / c.Energy}}
}

func distance(p, q Point) float32 {
	return kernel.Sqrt(fmath.Square(p.X-q.X) + fmath.Square(p.Y-q.Y) + fmath.Square(p.Z-q.Z))
}

// exp is e^x to 1e-4, with x clamped to within 16 of 0.
func exp(x float32) float32 {
	y := fmath.Clamp(x, -16, 16) / 64
	e := 1 + y*(1+y*(1./2+y*(1./6+y*(1./24+y*(1./120)))))
	for range 6 {
		e *= e
	}
	return e
}

// weighShares divides a cell between two pieces in the ratio of E exp(-distance / shareLength).
// Both work out the same number, so that their weights add up to 1, and neither is 0.
//
//sagitta:kernel
func weighShares(i int32, a *momentArgs) {
	const least = 1. / (1 << 20)
	s, weight := a.Shares[i], float32(1)
	if s.Rival != nobody {
		at, first, second := a.Points[s.Cell], a.Cores[kernel.Min(s.Piece, s.Rival)], a.Cores[kernel.Max(s.Piece, s.Rival)]
		r := exp((distance(at, first.At) - distance(at, second.At)) / shareLength)
		rest := 1 - fmath.Clamp(first.Energy/(first.Energy+r*second.Energy), least, 1-least)
		weight = kernel.Select(s.Piece < s.Rival, 1-rest, rest)
	}
	a.Weights[i] = weight
}

// takeMoments measures directions from the piece's hottest cell, so that the seam in phi is nowhere near.
//
//sagitta:kernel
func takeMoments(k int32, a *momentArgs) {
	begin, end := a.Start[k], a.Start[k+1]
	var (
		energy, total, eta, phi, eta2, phi2, depth sum
		hottest                                    int32
	)
	most := float32(-1)
	for j := begin; j < end; j++ {
		row := a.Order[j]
		cell := a.Shares[row].Cell
		e := a.Weights[row] * a.Energy[cell]
		energy.add(e)
		if kernel.Abs(e) > most {
			most, hottest = kernel.Abs(e), cell
		}
	}
	origin := a.Directions[hottest]
	for j := begin; j < end; j++ {
		row := a.Order[j]
		cell := a.Shares[row].Cell
		w, d := kernel.Abs(a.Weights[row]*a.Energy[cell])/most, a.Directions[cell]
		dEta, dPhi := d.Eta-origin.Eta, fmath.Wrap(d.Phi-origin.Phi)
		total.add(w)
		eta.add(w * dEta)
		phi.add(w * dPhi)
		eta2.add(w * dEta * dEta)
		phi2.add(w * dPhi * dPhi)
		depth.add(w * d.Depth)
	}
	dEta, dPhi := eta.Value/total.Value, phi.Value/total.Value
	a.Moments[k] = Moments{
		Energy: energy.Value, Eta: origin.Eta + dEta, Phi: fmath.Wrap(origin.Phi + dPhi),
		EtaWidth: kernel.Sqrt(kernel.Max(eta2.Value/total.Value-dEta*dEta, 0)),
		PhiWidth: kernel.Sqrt(kernel.Max(phi2.Value/total.Value-dPhi*dPhi, 0)),
		Depth:    depth.Value / total.Value, Cells: end - begin,
	}
}

// A measurer turns the members' owners into weighted shares, and those into moments.
type measurer struct {
	momentArgs
	shares device.List[Share]
}

// list finds the shares.
func (m *measurer) list(ctx context.Context, q device.Queue, members []member) error {
	m.Members = members
	m.shares.Reset(q, 2*len(members))
	listSharesKernel.Run(q, device.N(2*len(members)), &m.momentArgs, &m.shares)
	n, err := length(ctx, q, &m.shares)
	m.Shares = m.shares.Rows[:n]
	return err
}

// measure leaves Shares, Weights and Moments on the host.
func (m *measurer) measure(q device.Queue, pieces int) error {
	a, shares := &m.momentArgs, device.N(len(m.Shares))
	device.Resize(q, &a.Weights, shares.Max)
	device.Resize(q, &a.Keys, shares.Max)
	device.Resize(q, &a.Order, shares.Max)
	device.Resize(q, &a.Start, pieces+1)
	device.Resize(q, &a.Cores, pieces)
	device.Resize(q, &a.Moments, pieces)
	device.Fill(q, a.Start, 0)
	keySharesKernel.Run(q, shares, a)
	q.Sort(a.Keys, a.Order, shares, bits.Len(uint(pieces)))
	q.Scan(a.Start, a.Start, device.N(pieces))
	if len(a.Shares) > len(a.Members) {
		findCoresKernel.Run(q, device.N(pieces), a)
	}
	weighSharesKernel.Run(q, shares, a)
	takeMomentsKernel.Run(q, device.N(pieces), a)
	device.Download(q, a.Shares)
	device.Download(q, a.Weights)
	device.Download(q, a.Moments)
	return q.Wait()
}
