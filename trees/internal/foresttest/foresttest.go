// Package foresttest makes seeded random forests, and rows that sit on their thresholds, to test
// evaluators against [forest.Forest.Walk].
package foresttest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// A Case is a forest and rows for it.
type Case struct {
	Name   string
	Forest *forest.Forest
	Rows   []float64
}

// A feature says how its splits are drawn.
type feature struct {
	thresholds []float64
	categories int // or 0, if it is numeric
}

// extremes are where an order of numbers is most easily got wrong.
var extremes = []float64{
	0, math.Copysign(0, -1), 1, -1, -0.5, math.Inf(1), math.Inf(-1), math.MaxFloat32, -math.MaxFloat32, 1e300,
	math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32, forest.ZeroLimit, -forest.ZeroLimit, 1 << 24, 1 << 31,
}

type maker struct {
	*rand.Rand
	library  forest.Library
	features []feature
}

func (m *maker) newFeature(kind int) feature {
	draw := func(n int, one func() float64) (f feature) {
		for range n {
			f.thresholds = append(f.thresholds, m.library.Round(one()))
		}
		return f
	}
	whole := func(low, span int) func() float64 { return func() float64 { return float64(low + m.IntN(span)) } }
	switch kind % 9 {
	case 0:
		return draw(3<<m.IntN(9), m.NormFloat64)
	case 1:
		return draw(300, whole(-20, 4<<m.IntN(10)))
	case 2:
		return feature{categories: 2 << m.IntN(8)}
	case 3:
		return draw(40, func() float64 { return extremes[m.IntN(len(extremes))] })
	case 4: // as wide as a key of 16 bits, or just too wide
		f := draw(40, whole(-30000, 65533))
		f.thresholds = append(f.thresholds, -30000, float64(35532+m.IntN(4)))
		return f
	case 5: // closer together than float32 can tell
		return draw(40, func() float64 { return 1 + 1e-6*m.Float64() })
	case 6:
		return draw(40, whole(1<<23-50, 40+m.IntN(20)))
	case 7:
		return draw(20<<m.IntN(4), m.ExpFloat64)
	}
	return feature{thresholds: []float64{0.5}}
}

func (m *maker) split() forest.Node {
	n := forest.Node{Kind: forest.Numeric, Feature: m.Int32N(int32(len(m.features))), DefaultLeft: m.IntN(2) == 0}
	if m.library == forest.LightGBM {
		n.Missing = forest.Missing(m.IntN(3))
	}
	f := m.features[n.Feature]
	if f.categories == 0 {
		n.Value = f.thresholds[m.IntN(len(f.thresholds))]
		return n
	}
	n.Kind = forest.Categorical
	for range m.IntN(min(f.categories, 12)) {
		n.Categories = append(n.Categories, m.Int32N(int32(f.categories)))
	}
	slices.Sort(n.Categories)
	n.Categories = slices.Compact(n.Categories)
	return n
}

// tree splits the leaf that some row reaches, so that rows reach most leaves, with high numbers too.
func (m *maker) tree(leaves int, rows []float64) []forest.Node {
	leaf := func() forest.Node {
		return forest.Node{Value: m.library.Round(m.NormFloat64() * math.Exp(m.NormFloat64())), Cover: m.Float32()}
	}
	nodes := []forest.Node{leaf()}
	for range leaves - 1 {
		at, _ := forest.Descend(m.library, nodes, rows[m.IntN(len(rows)/len(m.features))*len(m.features):])
		nodes[at] = m.split()
		nodes[at].Left, nodes[at].Right = int32(len(nodes)), int32(len(nodes)+1)
		nodes = append(nodes, leaf(), leaf())
	}
	return nodes
}

func (m *maker) value(f feature) float64 {
	x := float64(m.IntN(f.categories + 1))
	if f.categories == 0 {
		x = f.thresholds[m.IntN(len(f.thresholds))]
	}
	toward := math.Inf(m.IntN(2) - 1)
	switch m.IntN(12) {
	case 0:
		return math.Float64frombits(0x7ff8<<48 | m.Uint64()) // NaN of either sign
	case 1:
		return extremes[m.IntN(len(extremes))]
	case 2, 3:
		return math.Nextafter(x, toward)
	case 4, 5, 6:
		return float64(math.Nextafter32(float32(x), float32(toward)))
	case 7:
		return x + m.NormFloat64()
	}
	return x
}

// New makes a forest that has a tree for each number of leaves.
func New(seed uint64, library forest.Library, features, outputs, rows int, leaves ...int) Case {
	m := &maker{Rand: rand.New(rand.NewPCG(seed, 0)), library: library}
	for i := range features {
		m.features = append(m.features, m.newFeature(int(seed)+i))
	}
	c := Case{
		Name:   fmt.Sprintf("%v, seed %d, %d features", library, seed, features),
		Forest: &forest.Forest{Library: library, Features: features, RoundEnds: []int{len(leaves)}},
	}
	for i := range rows * features {
		c.Rows = append(c.Rows, m.value(m.features[i%features]))
	}
	for range outputs {
		c.Forest.Base = append(c.Forest.Base, library.Round(m.NormFloat64()))
	}
	for _, n := range leaves {
		c.Forest.Trees = append(c.Forest.Trees, forest.Tree{Output: m.IntN(outputs), Nodes: m.tree(n, c.Rows)})
	}
	return c
}

// Narrow returns the rows as float32.
func (c Case) Narrow() []float32 {
	rows := make([]float32, len(c.Rows))
	for i, x := range c.Rows {
		rows[i] = float32(x)
	}
	return rows
}

// Want returns the sums of some rows, by the plain walk.
func Want[T float32 | float64](f *forest.Forest, rows []T) []float64 {
	raw, row := make([]float64, len(rows)/f.Features*f.Outputs()), make([]float64, f.Features)
	for i := range len(rows) / f.Features {
		for k := range row {
			row[k] = float64(rows[i*f.Features+k])
		}
		f.Walk(row, raw[i*f.Outputs():][:f.Outputs()])
	}
	return raw
}

// Differ names the first sum whose bits are not as wanted.
func Differ(got, want []float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d sums, want %d", len(got), len(want))
	}
	for i := range want {
		if math.Float64bits(got[i]) != math.Float64bits(want[i]) {
			return fmt.Errorf("sum %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
	return nil
}
