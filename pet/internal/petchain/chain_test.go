package petchain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
	"github.com/sagitta-hep/sagitta/trees"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A scanner is harder on the chain than a real one: its singles crowd each other, their times fall on the
// windows' very ends, and its counts and corrections span their whole ranges.
type scanner struct {
	rng         *rand.Rand
	corrections []petfile.Corrections
	patterns    []petfile.Patterns
	hits        []petfile.Hit // by raw time
}

func newScanner(stacks, bursts int) *scanner {
	rng := rand.New(rand.NewPCG(1, uint64(stacks)))
	s := &scanner{rng: rng, corrections: make([]petfile.Corrections, stacks), patterns: make([]petfile.Patterns, stacks)}
	for i := range stacks {
		c, spread := &s.corrections[i], []int32{3, 0, 60, 1000}[i%4]
		for die := range c.Skew {
			c.Skew[die] = 1000 * (rng.Int32N(2*spread+1) - spread)
		}
		for ch := range c.Gain {
			c.Gain[ch], c.Cells[ch] = []float32{0, 1, 1, 4, 4 * rng.Float32()}[rng.IntN(5)], rng.Int32N(2)*(1024+rng.Int32N(3000))
			for k := range s.patterns[i] {
				s.patterns[i][k][ch] = float32(rng.IntN(3)) * 500 * rng.Float32()
			}
		}
	}
	var time int64
	for i := range bursts {
		time += []int64{0, 1, 1000, 10_000, 40_000, 90_000, 300_000}[rng.IntN(7)]
		if i%700 == 699 {
			time += 1 << rng.IntN(56)
		}
		stack, scatter, most := rng.IntN(stacks), []int64{1, 4, 4, 4, 45}[rng.IntN(5)], []int{1, 3, 300, 300, 4096}[rng.IntN(5)]
		for _, die := range rng.Perm(16)[:[]int{1, 2, 4, 5, 16}[rng.IntN(5)]] {
			raw := max(0, time+1000*rng.Int64N(scatter)+int64(s.corrections[stack].Skew[die]))
			s.hits = append(s.hits, petfile.NewHit(raw, stack, die, [4]int{rng.IntN(most), rng.IntN(most), rng.IntN(most), most - 1}))
		}
	}
	slices.SortStableFunc(s.hits, func(a, b petfile.Hit) int { return cmp.Compare(a.Time, b.Time) })
	rested := make(map[uint64]int64)
	s.hits = slices.DeleteFunc(s.hits, func(h petfile.Hit) bool {
		if h.Time < rested[h.Word>>48] {
			return true
		}
		rested[h.Word>>48] = h.Time + 40_001
		return false
	})
	return s
}

// frames cuts the hits at random, and sorts every other frame by stack.
func (s *scanner) frames(longest int) (frames [][]petfile.Hit) {
	for rest := slices.Clone(s.hits); len(rest) > 0; {
		n := min(1+s.rng.IntN(longest), len(rest))
		if len(frames)%2 == 0 {
			slices.SortStableFunc(rest[:n], func(a, b petfile.Hit) int { return cmp.Compare(a.Stack(), b.Stack()) })
		}
		frames, rest = append(frames, rest[:n]), rest[n:]
	}
	return frames
}

func reader(t testing.TB, frames ...[]petfile.Hit) *petfile.Reader {
	var file bytes.Buffer
	w := petfile.NewWriter(&file, petfile.Hits)
	for _, frame := range frames {
		must(t, w.Hits(frame))
	}
	must(t, w.End())
	in, err := petfile.NewReader(&file, "a.hits", petfile.Hits)
	must(t, err)
	return in
}

func (s *scanner) chain(b backends.Backend) *Chain {
	c := &Chain{Backend: b, Threads: 3, Corrections: s.corrections, EnergyMin: 20, EnergyMax: 3000, Window: 10_000}
	for i := range s.patterns {
		c.Scales = append(c.Scales, NewScale(&s.patterns[i]))
	}
	return c
}

func run(t *testing.T, c *Chain, frames [][]petfile.Hit) (r result) {
	c.Emit = func(singles, pairs []petfile.Single) error {
		r.singles, r.pairs = append(r.singles, singles...), append(r.pairs, pairs...)
		return nil
	}
	counts, err := c.Run(t.Context(), reader(t, frames...))
	must(t, err)
	r.Counts = counts
	return r
}

func checkEqual(t *testing.T, got, want result) {
	t.Helper()
	if want.Kept == want.Singles || min(want.Coincidences, want.Multiples, want.Unpaired) == 0 {
		t.Fatalf("the sample misses a case: %+v", want.Counts)
	}
	if got.Counts != want.Counts || !slices.Equal(got.singles, want.singles) || !slices.Equal(got.pairs, want.pairs) {
		t.Errorf("the singles, pairs or counts differ: got %+v, want %+v", got.Counts, want.Counts)
	}
}

func TestFeaturesAtEveryLevel(t *testing.T) {
	s := newScanner(4, 4000)
	want := plainClusters(s.hits, s.corrections)
	for _, level := range cpu.Levels() {
		for _, width := range []int{Set1, Set2} {
			got := make([][]plainSingle, len(s.corrections))
			stream := Stream{Corrections: s.corrections, Threads: 2, Level: level, Width: width, BlockRows: 100, BatchHits: 3000}
			stream.Visit = func(_, _ int, b *Block) error {
				for i, c := range b.Clusters {
					single := plainSingle{time: c.Time, stack: b.Stack}
					for _, v := range b.Rows[i*width:][:width] {
						single.row = append(single.row, float64(v))
					}
					got[b.Stack] = append(got[b.Stack], single)
				}
				return nil
			}
			_, err := stream.Run(t.Context(), reader(t, s.frames(500)...))
			must(t, err)
			if !slices.EqualFunc(slices.Concat(got...), want, func(a, b plainSingle) bool {
				return a.time == b.time && a.stack == b.stack && slices.Equal(a.row, b.row[:width])
			}) {
				t.Errorf("%s, %d features: the singles differ", level, width)
			}
		}
	}
}

func TestCorrect(t *testing.T) {
	for count := range 1601 {
		want := 1.25 * -3200 * math.Log(1-float64(count)/3200)
		if got := correct(float32(count), 1.25, 1.0/3200); math.Abs(float64(got)-want) > 0.5+0.002*want {
			t.Fatalf("%d of 3200 cells give %d photons, want %.1f", count, got, want)
		}
	}
	if got := [3]int32{correct(4095, 4, 1.0/1024), correct(4095, 1, 0), correct(5, 0.5, 0)}; got != [3]int32{3 * 4 * 4095, 4095, 2} {
		t.Errorf("got %v", got)
	}
}

func TestChainIgnoresCutsThreadsAndLevel(t *testing.T) {
	s := newScanner(7, 3000)
	want := plainChain(s.hits, s.chain(nil), s.patterns, plainCentre)
	for _, level := range cpu.Levels() {
		b, err := cpu.New(cpu.Config{Level: level})
		must(t, err)
		for _, way := range []struct{ threads, frame, batch int }{{1, 1, 1}, {2, 40, 100}, {5, 3000, 1}, {20, 100_000, 0}} {
			c := s.chain(b)
			c.Threads, c.BatchHits = way.threads, way.batch
			t.Run(fmt.Sprint(level, way), func(t *testing.T) { checkEqual(t, run(t, c, s.frames(way.frame)), want) })
		}
		must(t, b.Close())
	}
}

// A stump adds one of two leaves, by whether its feature is below the threshold.
type stump struct{ threshold, below, above float64 }

// stumps has one for each feature, and predicts beyond both ends of the stack, and on halves.
func stumps(t *testing.T, rng *rand.Rand, width int) (all []stump, model *trees.Model) {
	var texts []string
	for feature := range width {
		s := stump{float64(rng.IntN(20)), float64(rng.IntN(9)-4) / 2, float64(rng.IntN(9)-4) / 2}
		all, texts = append(all, s), append(texts, fmt.Sprintf(`{"left_children":[1,-1,-1],"right_children":[2,-1,-1],
			"split_indices":[%d,0,0],"split_conditions":[%g,%g,%g],"default_left":[1,0,0],"split_type":[0,0,0],
			"sum_hessian":[2,1,1],"tree_param":{"num_nodes":"3","size_leaf_vector":"1"}}`, feature, s.threshold, s.below, s.above))
	}
	model, err := trees.Parse(fmt.Appendf(nil, `{"learner":{"gradient_booster":{"name":"gbtree","model":{
		"gbtree_model_param":{"num_parallel_tree":"1","num_trees":"%d"},"tree_info":[%s0],"trees":[%s]}},
		"learner_model_param":{"base_score":"%g","num_class":"0","num_feature":"%[1]d","num_target":"1"},
		"objective":{"name":"reg:squarederror"}},"version":[2,0,0]}`, width, strings.Repeat("0,", width-1), strings.Join(texts, ","), stumpBase))
	must(t, err)
	return all, model
}

func TestTreesOnEveryBackend(t *testing.T) {
	s := newScanner(3, 2500)
	for _, width := range []int{Set1, Set2} {
		models, axes := &Models{Width: width}, make([][2][]stump, len(s.corrections))
		for i := range axes {
			var x, y *trees.Model
			axes[i][0], x = stumps(t, s.rng, width)
			axes[i][1], y = stumps(t, s.rng, width)
			both, err := trees.Join(x, y)
			must(t, err)
			models.stacks = append(models.stacks, both)
		}
		want := plainChain(s.hits, s.chain(nil), s.patterns, func(single plainSingle) (x, y uint8) { return plainTrees(single, axes[single.stack]) })
		devicetest.EachBackend(t, func(t *testing.T, b backends.Backend) {
			c := s.chain(b)
			c.Models, c.Threads = models, 2
			checkEqual(t, run(t, c, s.frames(1000)), want)
		})
	}
}

func TestLikelihoodFindsTheBestCrystal(t *testing.T) {
	s := newScanner(2, 300)
	c := s.chain(devicetest.CPU(t))
	c.EnergyMin, c.EnergyMax, c.Likelihoods = 0, math.MaxFloat32, []*Likelihood{NewLikelihood(&s.patterns[0]), NewLikelihood(&s.patterns[1])}
	got := run(t, c, s.frames(1000)).singles
	slices.SortStableFunc(got, func(a, b petfile.Single) int { return cmp.Compare(a.Stack, b.Stack) })
	for i, single := range plainClusters(s.hits, s.corrections) {
		p, best := &s.patterns[single.stack], math.Inf(-1)
		for k := range petfile.Crystals {
			best = max(best, plainLikelihood(single, p, k%30, k/30))
		}
		if found := plainLikelihood(single, p, int(got[i].X), int(got[i].Y)); !(found >= best-1e-5*math.Abs(best)-1e-3) {
			t.Fatalf("%+v has log-likelihood %v, but the best is %v", got[i], found, best)
		}
	}
}

func TestFaultyHitsAreNamed(t *testing.T) {
	hit := func(time int64, stack, die int) petfile.Hit { return petfile.NewHit(time, stack, die, [4]int{9}) }
	for want, second := range map[string]petfile.Hit{
		"stack 2 is unknown":                            hit(900_000, 2, 0),
		"time -1 ps is not from 0":                      hit(-1, 0, 1),
		"time 2305843009213693953 ps is not from 0":     hit(1<<61+1, 0, 1),
		"99 ps is before 100 ps, which an earlier":      hit(99, 1, 1),
		"499 ps is before stack 0's last hit, at 500":   hit(499, 0, 1),
		"die 3 of stack 0 fires at 500 ps and again at": hit(40_500, 0, 3),
	} {
		stream := Stream{Corrections: make([]petfile.Corrections, 2), Width: Set1, Visit: func(int, int, *Block) error { return nil }}
		_, err := stream.Run(t.Context(), reader(t, []petfile.Hit{hit(100, 0, 0)}, []petfile.Hit{hit(500, 0, 3), second}))
		if err == nil || !strings.HasPrefix(err.Error(), "a.hits: byte 64: record 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRunStops(t *testing.T) {
	s, full := newScanner(2, 500), errors.New("disk full")
	c := s.chain(devicetest.CPU(t))
	c.BatchHits, c.Emit = 100, func(_, _ []petfile.Single) error { return full }
	if _, err := c.Run(t.Context(), reader(t, s.frames(50)...)); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.Emit = func(_, _ []petfile.Single) error { cancel(); return nil }
	if _, err := c.Run(ctx, reader(t, s.frames(50)...)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// One stream never pauses for a cluster's window, and its bursts move from stack to stack.
func TestMemoryStaysConstant(t *testing.T) {
	const stacks, burst = 32, 20_000
	var frames [][]petfile.Hit
	for i := range stacks * burst {
		if i%burst == 0 {
			frames = append(frames, nil)
		}
		frames[i/burst] = append(frames[i/burst], petfile.NewHit(int64(i)*9000, i/burst, i%16, [4]int{1}))
	}
	var heap []uint64
	stream := Stream{Corrections: make([]petfile.Corrections, stacks), Width: Set1, BatchHits: burst, Visit: func(int, int, *Block) error { return nil }}
	stream.Finish = func(batch int) error {
		if batch == 5 || batch == stacks-3 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			heap = append(heap, m.HeapAlloc)
		}
		return nil
	}
	_, err := stream.Run(t.Context(), reader(t, frames...))
	must(t, err)
	if heap[1] > heap[0]+2*burst*petfile.RecordSize {
		t.Errorf("the heap grew from %d to %d bytes", heap[0], heap[1])
	}
}
