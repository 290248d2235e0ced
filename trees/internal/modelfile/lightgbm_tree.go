package modelfile

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// The parts of decision_type.
const (
	categoricalBit = 1
	defaultLeftBit = 2
	missingShift   = 2
)

// An lgbTree is a tree as it is in the file, where a child c below 0 is the leaf ^c. Here its splits
// are numbered first, and then its leaves.
type lgbTree struct {
	feature, decision, left, right []int32
	threshold, leaf, cover         []float64
	// Set k has the bits of the words from bounds[k] up to bounds[k+1].
	bounds []int32
	words  []uint32

	features int
	held     *budget
}

func lgbNodes(b *block, features int, held *budget) ([]forest.Node, error) {
	if b.has("is_linear") && b.count("is_linear", 0, 1) == 1 {
		b.fail("is_linear", errors.New("linear trees (linear_tree) are not supported"))
	}
	leaves := b.count("num_leaves", 1, maxNodes)
	splits := leaves - 1
	t := lgbTree{features: features, held: held, leaf: values(b, "leaf_value", leaves, asFloat)}
	t.feature, t.threshold = values(b, "split_feature", splits, asInt), values(b, "threshold", splits, asFloat)
	t.left, t.right = values(b, "left_child", splits, asInt), values(b, "right_child", splits, asInt)
	t.decision = values(b, "decision_type", splits, asInt)
	for _, kind := range []string{"_count", "_weight"} {
		if t.cover == nil && splits > 0 && b.has("internal"+kind) && b.has("leaf"+kind) {
			t.cover = append(values(b, "internal"+kind, splits, asFloat), values(b, "leaf"+kind, leaves, asFloat)...)
		}
	}
	if sets := b.count("num_cat", 0, maxNodes); sets > 0 {
		t.bounds = values(b, "cat_boundaries", sets+1, asInt)
		if b.err == nil && (t.bounds[0] != 0 || !slices.IsSorted(t.bounds) || t.bounds[sets] > maxNodes) {
			b.fail("cat_boundaries", fmt.Errorf("do not rise from 0 to at most %d", maxNodes))
		}
		if b.err == nil {
			t.words = values(b, "cat_threshold", int(t.bounds[sets]), asBits)
		}
	}
	b.fail("num_leaves", held.spend(splits+leaves))
	if b.err != nil {
		return nil, b.err
	}
	nodes, _, err := arrange(splits+leaves, t.node, t.name)
	// LightGBM never prunes, so a node that is out of reach shows damage.
	if err == nil && len(nodes) < splits+leaves {
		err = fmt.Errorf("only %d of its %d leaves can be reached", (len(nodes)+1)/2, leaves)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", b.line, err)
	}
	return nodes, nil
}

func (t *lgbTree) name(i int32) string {
	if splits := int32(len(t.left)); i >= splits {
		return fmt.Sprint("leaf ", i-splits)
	}
	return fmt.Sprint("node ", i)
}

func (t *lgbTree) child(c int32) (int32, error) {
	splits := int32(len(t.left))
	if c >= splits || ^c > splits {
		return 0, fmt.Errorf("its child, %d, is not in the tree", c)
	}
	if c < 0 {
		return splits + ^c, nil
	}
	return c, nil
}

func (t *lgbTree) node(i int32) (n forest.Node, err error) {
	if t.cover != nil {
		n.Cover = float32(t.cover[i])
	}
	if int(i) >= len(t.left) {
		n.Value = t.leaf[int(i)-len(t.left)]
		return n, nil
	}
	if n.Left, err = t.child(t.left[i]); err != nil {
		return n, err
	}
	if n.Right, err = t.child(t.right[i]); err != nil {
		return n, err
	}
	n.Feature = t.feature[i]
	if err := checkFeature(n.Feature, t.features); err != nil {
		return n, err
	}
	switch decision := t.decision[i]; {
	case decision < 0 || decision>>missingShift > int32(forest.MissingNaN):
		err = fmt.Errorf("decision_type %d is not known", decision)
	case decision&categoricalBit != 0:
		n.Kind = forest.Categorical
		n.Categories, err = t.categories(t.threshold[i])
	default:
		n.Kind, n.Value = forest.Numeric, t.threshold[i]
		n.Missing, n.DefaultLeft = forest.Missing(decision>>missingShift), decision&defaultLeftBit != 0
	}
	return n, err
}

func (t *lgbTree) categories(set float64) (members []int32, err error) {
	if !(set >= 0 && set < float64(len(t.bounds)-1)) {
		return nil, fmt.Errorf("its set of categories, number %v, is not in cat_boundaries", set)
	}
	for i, word := range t.words[t.bounds[int(set)]:t.bounds[int(set)+1]] {
		// An empty word counts too, or many nodes could take long over one wide set.
		if err := t.held.spend(max(bits.OnesCount32(word), 1)); err != nil {
			return nil, err
		}
		for ; word != 0; word &= word - 1 {
			members = append(members, int32(32*i+bits.TrailingZeros32(word)))
		}
	}
	return members, nil
}
