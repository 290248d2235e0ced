// Package forest describes a model of boosted trees, whichever library trained it, and says by a plain
// walk what the model means. The fast evaluators are tested against that walk.
package forest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
)

// A Library decides the precision and the rules by which a model is evaluated.
type Library uint8

const (
	// XGBoost compares and adds in float32.
	XGBoost Library = iota
	// LightGBM compares and adds in float64.
	LightGBM
)

func (l Library) String() string { return [...]string{"XGBoost", "LightGBM"}[l] }

// A Forest is a model. Each output's margin is its Base, to which the leaf that a row reaches in
// each of that output's Trees is added in turn.
type Forest struct {
	Library   Library
	Objective string // as the library names it
	Features  int
	Names     []string  // of the features; nil if the model has none
	Base      []float64 // for each output
	Trees     []Tree
	// RoundEnds[r] is the number of trees in rounds 0 to r.
	RoundEnds []int
	// BestRounds is the number of rounds that early stopping chose, or 0.
	BestRounds int
	Link       Link
	// Categories has each categorical feature, and its values in the order of their codes if the file
	// gives them. Splits and rows hold the codes.
	Categories map[int][]string
	// Recoded describes one category whose code is not its value, or is empty if there is none.
	Recoded string
	// Digest is the SHA-256 of the file, in hexadecimal.
	Digest string
}

// A Tree adds to one output. Its root is Nodes[0], and a child comes after its parent.
type Tree struct {
	Output int
	Nodes  []Node
}

// A Kind says what a node is.
type Kind uint8

// The kinds of node.
const (
	Leaf Kind = iota
	Numeric
	Categorical
)

// Missing says which values a numeric split of LightGBM sends to its default side. Any other split
// of LightGBM sends NaN right, and all of XGBoost's send it to the default side.
type Missing uint8

// LightGBM's missing types, by its own numbers.
const (
	MissingNone Missing = iota // NaN counts as 0
	MissingZero                // NaN and 0
	MissingNaN
)

// A Node is a leaf or a split.
type Node struct {
	Kind        Kind
	Missing     Missing
	DefaultLeft bool
	Feature     int32
	Left, Right int32
	// Value is a leaf's value or a numeric split's threshold. For XGBoost it is a float32.
	Value float64
	// Cover is in proportion to the training rows that came here, or 0 if unknown.
	Cover float32
	// Categories rise. XGBoost sends them right, and LightGBM left.
	Categories []int32
}

// Outputs is the number of margins of a row.
func (f *Forest) Outputs() int { return len(f.Base) }

// Rounds is the number of boosting rounds.
func (f *Forest) Rounds() int { return len(f.RoundEnds) }

// Slice returns the model of rounds begin to end-1, which shares its trees with f.
func (f *Forest) Slice(begin, end int) (*Forest, error) {
	if begin < 0 || end <= begin || end > f.Rounds() {
		return nil, fmt.Errorf("%w: rounds %d:%d are not a range within the model's 0:%d", backends.ErrConfig, begin, end, f.Rounds())
	}
	first := 0
	if begin > 0 {
		first = f.RoundEnds[begin-1]
	}
	part := *f
	part.Trees = f.Trees[first:f.RoundEnds[end-1]]
	part.RoundEnds = slices.Clone(f.RoundEnds[begin:end])
	for r := range part.RoundEnds {
		part.RoundEnds[r] -= first
	}
	if begin > 0 || end < f.BestRounds {
		part.BestRounds = 0
	}
	return &part, nil
}

// Join returns one forest with the margins of all parts, in order. It describes its features as the
// first does, and has no link.
func Join(parts ...*Forest) (*Forest, error) {
	all := &Forest{Library: parts[0].Library, Features: parts[0].Features, Names: parts[0].Names, Categories: parts[0].Categories}
	for _, part := range parts {
		switch {
		case part.Library != all.Library:
			return nil, fmt.Errorf("a model of %v cannot join one of %v", part.Library, all.Library)
		case part.Features != all.Features || part.Names != nil && all.Names != nil && !slices.Equal(part.Names, all.Names):
			return nil, errors.New("models of different features cannot be joined")
		case part.Link.Function != Identity || part.Link.Average:
			return nil, fmt.Errorf("the model does not predict the plain sum of its trees (objective %s), so it cannot be joined", part.Objective)
		}
		for _, t := range part.Trees {
			all.Trees = append(all.Trees, Tree{Output: len(all.Base) + t.Output, Nodes: t.Nodes})
		}
		all.Base = append(all.Base, part.Base...)
	}
	all.RoundEnds = []int{len(all.Trees)}
	return all, nil
}
