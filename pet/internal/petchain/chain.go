package petchain

import (
	"context"
	"errors"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
	"github.com/sagitta-hep/sagitta/trees"
)

// deviceRows is the most singles in a call to a device, where each call has a fixed cost.
const deviceRows = 16 * trees.Block

// A Chain is the whole way from hits to coincidences. It positions by trees if it has models, and
// otherwise by likelihood or by the centre of gravity.
type Chain struct {
	Backend     backends.Backend
	Threads     int
	Corrections []petfile.Corrections
	Scales      []*Scale
	Models      *Models
	Likelihoods []*Likelihood
	// A single is kept if its energy is from EnergyMin to EnergyMax.
	EnergyMin, EnergyMax float32
	// Window, in ps, is at most a cluster's, so two singles that pair are of different stacks.
	Window int64
	// Emit gets the kept singles by rising time and then stack, and the coincidences, as two singles each.
	// Its calls do not overlap.
	Emit func(singles, pairs []petfile.Single) error
	// Flood, unless nil, counts the kept singles of its stack.
	Flood *FloodMap
	// BatchHits is a [Stream]'s.
	BatchHits int
}

// Counts accounts for a run.
type Counts struct {
	Hits, Singles, Kept int64
	Tally
}

// A positioner is one thread's means to make singles of clusters.
type positioner struct {
	trees    *trees.Predictor
	margins  []float64
	lines    [][2]uint8
	energies []float32
	chosen   []int32
	singles  int64
}

// Run reads the whole file.
func (c *Chain) Run(ctx context.Context, in *petfile.Reader) (counts Counts, err error) {
	backend, release, err := cpu.Unless(c.Backend)
	if err != nil {
		return counts, err
	}
	defer func() { err = errors.Join(err, release()) }()
	stream := Stream{Corrections: c.Corrections, Threads: c.Threads, Level: backend.Info().Level, Width: Set1, BlockRows: trees.Block, BatchHits: c.BatchHits}
	if c.Models != nil {
		stream.Width = c.Models.Width
		if backend.Info().Backend != "cpu" {
			stream.BlockRows = deviceRows
		}
	}
	threads := make([]*positioner, Threads(c.Threads, len(c.Corrections)))
	for i := range threads {
		p := &positioner{lines: make([][2]uint8, stream.BlockRows), energies: make([]float32, stream.BlockRows), chosen: make([]int32, stream.BlockRows)}
		if threads[i] = p; c.Models != nil {
			if p.trees, err = trees.NewPredictor(backend, c.Models.stacks[0]); err != nil {
				return counts, err
			}
			defer func() { err = errors.Join(err, p.trees.Close()) }()
			p.margins = make([]float64, 2*stream.BlockRows)
		}
	}
	// One batch is merged while the next is positioned.
	kept := [2][][]petfile.Single{make([][]petfile.Single, len(c.Corrections)), make([][]petfile.Single, len(c.Corrections))}
	stream.Visit = func(thread, batch int, b *Block) error {
		p := threads[thread]
		if err := c.position(ctx, p, b); err != nil {
			return err
		}
		p.singles += int64(len(b.Clusters))
		kept[batch%2][b.Stack] = c.keep(kept[batch%2][b.Stack], p, b)
		return nil
	}
	order, pairs := new(merger), &pairer{window: c.Window}
	stream.Finish = func(batch int) error {
		stacks := kept[batch%2]
		singles := order.merge(stacks)
		for s := range stacks {
			stacks[s] = reuse(stacks[s])
		}
		counts.Kept += int64(len(singles))
		return c.Emit(singles, pairs.pair(singles, false))
	}
	if counts.Hits, err = stream.Run(ctx, in); err == nil {
		err = c.Emit(nil, pairs.pair(nil, true))
	}
	for _, p := range threads {
		counts.Singles += p.singles
	}
	counts.Tally = pairs.Tally
	return counts, err
}

// position sets the lines of a block's singles.
func (c *Chain) position(ctx context.Context, p *positioner, b *Block) error {
	lines := p.lines[:len(b.Clusters)]
	switch {
	case c.Models != nil:
		margins := p.margins[:2*len(lines)]
		if err := p.trees.PredictWith(ctx, c.Models.stacks[b.Stack], b.Rows, margins, nil); err != nil {
			return err
		}
		for i := range lines {
			lines[i][0], lines[i][1] = line(margins[2*i]), line(margins[2*i+1])
		}
	case c.Likelihoods != nil:
		for i := range lines {
			x, y := c.Likelihoods[b.Stack].Best(&b.Clusters[i], b.Counts(i), Near(&b.Clusters[i]))
			lines[i] = [2]uint8{uint8(x), uint8(y)}
		}
	default:
		for i := range lines {
			centre := &b.Clusters[i].Centre
			lines[i][0], lines[i][1] = uint8((centre[0]+50)/100), uint8((centre[1]+50)/100)
		}
	}
	return nil
}

// keep appends the singles that are in the energy window.
func (c *Chain) keep(singles []petfile.Single, p *positioner, b *Block) []petfile.Single {
	clusters, lines, energies := b.Clusters, p.lines[:len(b.Clusters)], p.energies[:len(b.Clusters)]
	scale := c.Scales[b.Stack]
	for i := range clusters {
		energies[i] = scale.expected(clusters[i].Dies, int(lines[i][1])*petfile.Lines+int(lines[i][0]))
	}
	for i := range clusters {
		energies[i] = energy(clusters[i].Photons, energies[i])
	}
	// About half pass, so a branch would be mispredicted.
	chosen, n, least, most := p.chosen[:len(clusters)], 0, c.EnergyMin, c.EnergyMax
	for i, e := range energies {
		chosen[n] = int32(i)
		n += bit(e >= least) & bit(e <= most)
	}
	singles = slices.Grow(singles, n)
	added := singles[len(singles):][:n]
	for at, i := range chosen[:n] {
		s := &added[at]
		s.Time, s.Energy, s.Stack, s.X, s.Y = clusters[i].Time, energies[i], uint16(b.Stack), lines[i][0], lines[i][1]
	}
	if c.Flood != nil && c.Flood.Stack == b.Stack {
		for _, i := range chosen[:n] {
			c.Flood.add(clusters[i].Centre, lines[i])
		}
	}
	return singles[:len(singles)+n]
}

// bit is 1 for true. The compiler needs no branch for it.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
