package modelfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// An xgbTree is a tree whose output and weight are still to be read.
type xgbTree struct {
	id    int // its place among the trees, or -1 if the file does not say
	nodes []forest.Node
	// width is the length of a vector leaf, or 0. Such leaves follow each other in vectors.
	width   int
	vectors []float32
}

// xgbColumns are a tree as it is in the file. One value serves all trees in turn.
type xgbColumns struct {
	size, width                          int
	left, right, feature, toLeft, kind   []int32
	value, weights, leafWeights, cover   []float32
	members, setNodes, setStart, setSize []int32
}

func (c *xgbColumns) read(d decoder) (xgbTree, error) {
	t := xgbTree{id: -1}
	c.size, c.width = 0, 0
	known := fields{
		"id": func() error {
			id, err := d.integer()
			if err == nil && (id < 0 || id >= maxNodes) {
				err = fmt.Errorf("%d is out of range", id)
			}
			t.id = int(id)
			return err
		},
		"tree_param": objectOf(d, fields{
			"num_nodes":        countInto(d, &c.size, maxNodes),
			"size_leaf_vector": countInto(d, &c.width, maxOutputs),
		}),
	}
	for key, dst := range map[string]*[]int32{
		"left_children": &c.left, "right_children": &c.right, "split_indices": &c.feature,
		"default_left": &c.toLeft, "split_type": &c.kind, "categories": &c.members,
		"categories_nodes": &c.setNodes, "categories_segments": &c.setStart, "categories_sizes": &c.setSize,
	} {
		*dst, known[key] = (*dst)[:0], intsInto(d, dst)
	}
	for key, dst := range map[string]*[]float32{
		"split_conditions": &c.value, "base_weights": &c.weights, "leaf_weights": &c.leafWeights, "sum_hessian": &c.cover,
	} {
		*dst, known[key] = (*dst)[:0], floatsInto(d, dst)
	}
	if err := readObject(d, known); err != nil {
		return t, err
	}
	return t, c.build(&t)
}

func (c *xgbColumns) build(t *xgbTree) error {
	if c.size == 0 {
		return errors.New("tree_param.num_nodes is 0 or absent")
	}
	if err := checkLengths(c.size,
		column{"left_children", len(c.left), false}, column{"right_children", len(c.right), false},
		column{"split_indices", len(c.feature), false}, column{"split_conditions", len(c.value), false},
		column{"default_left", len(c.toLeft), false}, column{"split_type", len(c.kind), len(c.setNodes) == 0},
		column{"sum_hessian", len(c.cover), true},
	); err != nil {
		return err
	}
	sets, err := c.categorySets()
	if err != nil {
		return err
	}
	var order []int32
	t.nodes, order, err = arrange(c.size,
		func(i int32) (forest.Node, error) { return c.node(i, sets) },
		func(i int32) string { return fmt.Sprint("node ", i) })
	if err != nil || c.width <= 1 {
		return err
	}
	return c.gatherVectors(t, order)
}

func (c *xgbColumns) node(i int32, sets map[int32][]int32) (n forest.Node, err error) {
	if len(c.cover) > 0 {
		n.Cover = c.cover[i]
	}
	if c.left[i] == -1 {
		if c.width > 1 {
			return n, nil
		}
		if n.Value = float64(c.value[i]); c.right[i] != -1 {
			err = errors.New("has a right child but no left one")
		}
		return n, err
	}
	if c.toLeft[i] != 0 && c.toLeft[i] != 1 {
		return n, fmt.Errorf("default_left is %d, want 0 or 1", c.toLeft[i])
	}
	n.Left, n.Right, n.Feature, n.DefaultLeft = c.left[i], c.right[i], c.feature[i], c.toLeft[i] == 1
	set, listed := sets[i]
	switch {
	case len(c.kind) == 0 || c.kind[i] == 0:
		n.Kind, n.Value = forest.Numeric, float64(c.value[i])
	case c.kind[i] != 1:
		err = fmt.Errorf("split_type is %d, want 0 or 1", c.kind[i])
	case !listed:
		err = errors.New("is categorical, but is not in categories_nodes")
	default:
		n.Kind, n.Categories = forest.Categorical, set
	}
	return n, err
}

// categorySets returns the categories that each node sends right.
func (c *xgbColumns) categorySets() (map[int32][]int32, error) {
	if err := checkLengths(len(c.setNodes),
		column{"categories_segments", len(c.setStart), false}, column{"categories_sizes", len(c.setSize), false},
	); err != nil {
		return nil, err
	}
	sets := map[int32][]int32{}
	used := 0
	for k, node := range c.setNodes {
		start, size := int(c.setStart[k]), int(c.setSize[k])
		if node < 0 || int(node) >= c.size || k > 0 && node <= c.setNodes[k-1] {
			return nil, fmt.Errorf("categories_nodes[%d] is %d, but must rise within the tree's %d nodes", k, node, c.size)
		}
		if start < used || size < 0 || size > len(c.members)-start {
			return nil, fmt.Errorf("node %d: its %d categories from %d on overlap others, or leave the list of %d", node, size, start, len(c.members))
		}
		used = start + size
		set := slices.Compact(slices.Sorted(slices.Values(c.members[start:used])))
		if len(set) > 0 && (set[0] < 0 || set[len(set)-1] >= forest.CategoryLimit) {
			return nil, fmt.Errorf("node %d: a category is not from 0 to %d", node, forest.CategoryLimit-1)
		}
		sets[node] = set
	}
	return sets, nil
}

// gatherVectors finds the values of vector leaves. Up to XGBoost 3.1 each node has its own in
// base_weights. Later, a leaf's right child is its number in leaf_weights.
func (c *xgbColumns) gatherVectors(t *xgbTree, order []int32) error {
	t.width = c.width
	if leaves := (len(t.nodes) + 1) / 2; leaves > max(len(c.weights), len(c.leafWeights))/c.width {
		return fmt.Errorf("has too few weights for %d leaves of %d values", leaves, c.width)
	}
	for k, i := range order {
		if t.nodes[k].Kind != forest.Leaf {
			continue
		}
		from, at := c.weights, int(i)
		if len(c.leafWeights) > 0 {
			from, at = c.leafWeights, int(c.right[i])
		} else if c.right[i] != -1 {
			return fmt.Errorf("node %d: has a right child but no left one, and the tree has no leaf_weights", i)
		}
		if at < 0 || at >= len(from)/c.width {
			return fmt.Errorf("node %d: its vector, number %d, is not among the tree's %d", i, at, len(from)/c.width)
		}
		t.vectors = append(t.vectors, from[at*c.width:][:c.width]...)
	}
	return nil
}

// scalar returns the nodes for one entry of the vector leaves, or for the plain leaves, times weight.
// XGBoost too rounds that product to float32 before it adds.
func (t *xgbTree) scalar(entry int, weight float32) ([]forest.Node, error) {
	nodes := t.nodes
	if t.width > 0 {
		nodes = slices.Clone(nodes)
	}
	for i := range nodes {
		n := &nodes[i]
		if n.Kind != forest.Leaf {
			continue
		}
		value := float32(n.Value)
		if t.width > 0 {
			value, entry = t.vectors[entry], entry+t.width
		}
		if n.Value = float64(float32(value * weight)); !finite(n.Value) {
			return nil, fmt.Errorf("a leaf's value is %v, and the tree's weight %v", value, weight)
		}
	}
	return nodes, nil
}
