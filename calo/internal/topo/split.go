package topo

import (
	"context"
	"math"
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/kernel"
)

const (
	// peakNeighbours is how many cells of its cluster a local maximum must touch.
	peakNeighbours = 4
	// maxSteps is how far a local maximum reaches. Cells beyond all go to their cluster's highest.
	maxSteps = 64
	nobody   = math.MaxInt32
)

// A member is a cell with its cluster, from 0, before splitting.
type member struct{ Cell, Cluster int32 }

// owners are the pieces, from 0, that a cell belongs to. The pieces of a cluster are numbered by
// the falling energy of their maxima.
type owners struct{ First, Second int32 }

// with keeps the two lowest of o and a piece.
func (o owners) with(piece int32) owners {
	second := kernel.Min(o.Second, kernel.Max(o.First, piece))
	return owners{First: kernel.Min(o.First, piece), Second: kernel.Select(piece == o.First, o.Second, second)}
}

// A claim is a cell and the owners that it is about to get.
type claim struct {
	Cell   int32
	Owners owners
}

type splitArgs struct {
	Seed, PeakEnergy float32
	Spans            []device.Range
	Neighbours       []int32
	Energy, Noise    []float32
	Tags, NoPeak     []int32
	Owners           []owners // by cell, and valid for members

	Members, Peaks []member
	Keys           []uint32
	Order          []int32 // the cells of the peaks
	Claims         []claim

	// By cluster. Counts, and then their prefix sums.
	PeakStart, PieceStart []int32
}

//sagitta:kernel
func listMembers(i int32, a *splitArgs) (member, bool) {
	cluster := clusterOf(a.Tags[i])
	return member{Cell: i, Cluster: cluster - 1}, cluster != 0
}

// listPeaks finds the local maxima. Of equal neighbours the one with the lower id is the higher.
//
//sagitta:kernel
func listPeaks(i int32, a *splitArgs) (member, bool) {
	m := a.Members[i]
	energy := a.Energy[m.Cell]
	if !(energy > a.PeakEnergy) || !(energy/a.Noise[m.Cell] > a.Seed) || a.NoPeak[m.Cell] != 0 {
		return m, false
	}
	s, lower, higher := a.Spans[m.Cell], int32(0), int32(0)
	for j := s.Begin; j < s.End; j++ {
		cell := a.Neighbours[j]
		if clusterOf(a.Tags[cell]) == m.Cluster+1 {
			if e := a.Energy[cell]; e > energy || e == energy && cell < m.Cell {
				higher++
			} else {
				lower++
			}
		}
	}
	return m, higher == 0 && lower >= peakNeighbours
}

//sagitta:kernel
func countPeaks(i int32, a *splitArgs) {
	p := a.Peaks[i]
	kernel.AtomicAdd(a.PeakStart, p.Cluster, 1)
	a.Keys[i], a.Order[i] = ^kernel.Bits(a.Energy[p.Cell]), p.Cell
}

//sagitta:kernel
func keyPeaks(i int32, a *splitArgs) { a.Keys[i] = uint32(clusterOf(a.Tags[a.Order[i]])) }

//sagitta:kernel
func countPieces(k int32, a *splitArgs) { a.PieceStart[k] = kernel.Max(a.PeakStart[k], 1) }

// ownWhole settles the cells of clusters that stay in one piece.
//
//sagitta:kernel
func ownWhole(i int32, a *splitArgs) {
	m := a.Members[i]
	first := a.PieceStart[m.Cluster]
	a.Owners[m.Cell] = owners{First: kernel.Select(a.PieceStart[m.Cluster+1] == first+1, first, nobody), Second: nobody}
}

//sagitta:kernel
func ownPeaks(i int32, a *splitArgs) {
	cell := a.Order[i]
	cluster := clusterOf(a.Tags[cell]) - 1
	a.Owners[cell] = owners{First: a.PieceStart[cluster] + i - a.PeakStart[cluster], Second: nobody}
}

// claimFrom gives a cell that has no owner yet the best two of its neighbours' owners.
func claimFrom(cell int32, a *splitArgs) (claim, bool) {
	c := claim{Cell: cell, Owners: owners{First: nobody, Second: nobody}}
	if a.Owners[cell].First != nobody {
		return c, false
	}
	s, tag := a.Spans[cell], a.Tags[cell]
	for j := s.Begin; j < s.End; j++ {
		if other := a.Neighbours[j]; a.Tags[other] == tag {
			o := a.Owners[other]
			c.Owners = c.Owners.with(o.First).with(o.Second)
		}
	}
	return c, true
}

//sagitta:kernel
func listUnowned(i int32, a *splitArgs) (claim, bool) {
	cell := a.Members[i].Cell
	return claim{Cell: cell, Owners: owners{First: nobody, Second: nobody}}, a.Owners[cell].First == nobody
}

//sagitta:kernel
func stepOutwards(i int32, a *splitArgs) (claim, bool) { return claimFrom(a.Claims[i].Cell, a) }

//sagitta:kernel
func grantClaims(i int32, a *splitArgs) { a.Owners[a.Claims[i].Cell] = a.Claims[i].Owners }

//sagitta:kernel
func ownDistant(i int32, a *splitArgs) {
	if c := a.Claims[i]; c.Owners.First == nobody {
		a.Owners[c.Cell] = owners{First: a.PieceStart[clusterOf(a.Tags[c.Cell])-1], Second: nobody}
	}
}

// A splitter cuts clusters into a piece for each local maximum. A cell goes to the maximum that is
// the fewest steps away within its cluster, or to the two highest if several are as near.
type splitter struct {
	splitArgs
	members, peaks device.List[member]
	claims, spare  device.List[claim]
}

// stepsPerWait trades launches that find nothing to do against waits for the device.
const stepsPerWait = 8

// run lists the clusters' members and gives them owners. It leaves the number of pieces in
// PieceStart[clusters], on the host after the next wait.
func (s *splitter) run(ctx context.Context, q device.Queue, clusters int, split bool) error {
	a := &s.splitArgs
	s.members.Reset(q, len(a.Tags))
	listMembersKernel.Run(q, device.N(len(a.Tags)), a, &s.members)
	n, err := length(ctx, q, &s.members)
	if err != nil {
		return err
	}
	a.Members = s.members.Rows[:n]
	device.Resize(q, &a.PeakStart, clusters+1)
	device.Resize(q, &a.PieceStart, clusters+1)
	device.Fill(q, a.PeakStart, 0)
	if split {
		s.rankPeaks(q, clusters)
	}
	countPiecesKernel.Run(q, device.N(clusters), a)
	q.Scan(a.PieceStart, a.PieceStart, device.N(clusters))
	device.Download(q, a.PieceStart)
	ownWholeKernel.Run(q, device.N(n), a)
	if !split {
		return nil
	}
	q.Scan(a.PeakStart, a.PeakStart, device.N(clusters))
	ownPeaksKernel.Run(q, s.peaks.Count(), a)
	return s.spread(ctx, q)
}

// rankPeaks counts each cluster's maxima, and orders them by cluster and falling energy.
func (s *splitter) rankPeaks(q device.Queue, clusters int) {
	a := &s.splitArgs
	s.peaks.Reset(q, len(a.Members))
	listPeaksKernel.Run(q, device.N(len(a.Members)), a, &s.peaks)
	a.Peaks = s.peaks.Rows
	device.Resize(q, &a.Keys, len(a.Peaks))
	device.Resize(q, &a.Order, len(a.Peaks))
	countPeaksKernel.Run(q, s.peaks.Count(), a)
	q.Sort(a.Keys, a.Order, s.peaks.Count(), 32)
	keyPeaksKernel.Run(q, s.peaks.Count(), a)
	q.Sort(a.Keys, a.Order, s.peaks.Count(), bits.Len(uint(clusters)))
}

func (s *splitter) spread(ctx context.Context, q device.Queue) error {
	a := &s.splitArgs
	s.claims.Reset(q, len(a.Members))
	s.spare.Reset(q, len(a.Members))
	listUnownedKernel.Run(q, device.N(len(a.Members)), a, &s.claims)
	a.Claims = s.claims.Rows
	for step := 1; step <= maxSteps; step++ {
		stepOutwardsKernel.Run(q, s.claims.Count(), a, &s.spare)
		s.claims, s.spare = s.spare, s.claims
		a.Claims = s.claims.Rows
		grantClaimsKernel.Run(q, s.claims.Count(), a)
		if step%stepsPerWait == 0 {
			if left, err := length(ctx, q, &s.claims); err != nil || left == 0 {
				return err
			}
		}
	}
	ownDistantKernel.Run(q, s.claims.Count(), a)
	return nil
}
