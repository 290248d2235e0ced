package topo

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/kernel"
)

// maxClimb bounds one walk towards a root, so that no cluster costs the square of its length.
const maxClimb = 16

// A link says that two nodes belong together. Hooks is 1 if Low is known to be a root.
type link struct{ Low, High, Hooks int32 }

// forestArgs hold trees in which a parent is above its child, and a root is its own parent.
type forestArgs struct {
	Parent, Next []int32
	Links        []link
	Unfinished   []int32 // one flag
}

// climb gives a node's root, or else an ancestor maxClimb steps up.
func climb(parent []int32, node int32) (top int32, root bool) {
	top = parent[node]
	root = top == node
	for step := int32(1); step < maxClimb && !root; step++ {
		next := parent[top]
		top, root = next, next == top
	}
	return top, root
}

// liftLinks moves links up to the roots, and drops those within one tree.
//
//sagitta:kernel
func liftLinks(i int32, a *forestArgs) (link, bool) {
	x, xRoot := climb(a.Parent, a.Links[i].Low)
	y, yRoot := climb(a.Parent, a.Links[i].High)
	hooks := x < y && xRoot || y < x && yRoot
	return link{Low: kernel.Min(x, y), High: kernel.Max(x, y), Hooks: kernel.Select[int32](hooks, 1, 0)}, x != y
}

// hookRoots hangs each root on the highest node that it is linked to.
//
//sagitta:kernel
func hookRoots(i int32, a *forestArgs) {
	if l := a.Links[i]; l.Hooks != 0 {
		kernel.AtomicMax(a.Parent, l.Low, l.High)
	}
}

//sagitta:kernel
func jumpPointers(i int32, a *forestArgs) {
	top, root := climb(a.Parent, i)
	a.Next[i] = top
	if !root {
		kernel.AtomicMax(a.Unfinished, 0, 1)
	}
}

// A forest is a parallel union-find. The number of its rounds goes as the logarithm of a set's size.
type forest struct {
	forestArgs
	lists  [2]device.List[link] // written in turn
	rounds int                  // that the last join took
}

// hooksPerRound is enough for most events to need one round, and so one wait for the device.
const hooksPerRound = 4

// join merges the trees of Parent that links connect, and leaves each node's root as its parent.
func (f *forest) join(ctx context.Context, q device.Queue, links []link) error {
	device.Resize(q, &f.Next, len(f.Parent))
	device.Resize(q, &f.Unfinished, 1)
	f.lists[0].Reset(q, len(links))
	f.lists[1].Reset(q, len(links))
	f.Links = links
	count := device.N(len(links))
	for f.rounds = 1; ; f.rounds++ {
		for range hooksPerRound {
			f.lists[0], f.lists[1] = f.lists[1], f.lists[0]
			liftLinksKernel.Run(q, count, &f.forestArgs, &f.lists[0])
			f.Links, count.OnDevice = f.lists[0].Rows, f.lists[0].Tally
			hookRootsKernel.Run(q, count, &f.forestArgs)
		}
		device.Fill(q, f.Unfinished, 0)
		jumpPointersKernel.Run(q, device.N(len(f.Parent)), &f.forestArgs)
		f.Parent, f.Next = f.Next, f.Parent
		device.Download(q, f.Unfinished)
		left, err := length(ctx, q, &f.lists[0])
		if err != nil || left == 0 && f.Unfinished[0] == 0 {
			return err
		}
		count.Max = left
	}
}

// length waits for the queue, and returns the number of rows in a list.
func length[T any](ctx context.Context, q device.Queue, list *device.List[T]) (int, error) {
	device.Download(q, list.Tally)
	if err := q.Wait(); err != nil {
		return 0, err
	}
	return int(list.Tally[device.TallyRows]), ctx.Err()
}
