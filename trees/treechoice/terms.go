package treechoice

import "math"

// A term is something that a row's time is in proportion to.
type term struct {
	name string
	of   func(*Candidate) float64
}

// nearBytes is a first-level cache.
const nearBytes = 32 << 10

var (
	perRow  = term{"row", func(*Candidate) float64 { return 1 }}
	perTree = term{"trees", func(c *Candidate) float64 { return float64(c.Trees) }}
)

// workTerms serve sliced trees and walked ones, for each of which the other's counts are 0. Of terms that
// a grid cannot tell apart, the earlier is kept.
var workTerms = []term{
	perRow,
	perTree,
	{"leaves", func(c *Candidate) float64 { return float64(c.Work.Leaves) }},
	{"steps", func(c *Candidate) float64 { return c.Work.Steps }},
	{"keys", func(c *Candidate) float64 { return float64(c.Work.Keys) }},
	{"choices", func(c *Candidate) float64 { return float64(c.Work.Choices) }},
	// Each leaf's choice and each step reads at random, and waits longer as the memory doubles.
	{"cache", func(c *Candidate) float64 {
		return (float64(c.Work.Leaves) + c.Work.Steps) * math.Log2(max(float64(c.Work.Bytes)/nearBytes, 1))
	}},
}

// fullLeaves is the most that a shape can have. No tree in memory has more than 2^32.
func fullLeaves(c *Candidate) float64 { return math.Ldexp(float64(c.Trees), min(c.Depth, 32)) }

// shapeTerms stand in for the work, where only the hyperparameters are known.
func shapeTerms(onCPU bool) []term {
	levels := term{"trees*depth", func(c *Candidate) float64 { return float64(c.Trees) * float64(c.Depth) }}
	leaves := term{"trees*2^depth", fullLeaves}
	if !onCPU {
		return []term{perRow, perTree, levels, leaves}
	}
	// Later splits mostly repeat earlier ones, so the distinct ones grow more slowly than the leaves.
	return []term{perRow, perTree, leaves, {"sqrt(trees*2^depth)", func(c *Candidate) float64 { return math.Sqrt(fullLeaves(c)) }}}
}
