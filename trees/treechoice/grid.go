package treechoice

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/internal/boost"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

// MostModels bounds a grid. All its models are in memory at once, and each is left out of a fit in turn.
const MostModels = 500

// A Shape is a model's hyperparameters.
type Shape struct {
	Trees int `json:"trees"`
	// Depth is that of the deepest leaf in the model's file, which does not record the limit of training.
	Depth int `json:"depth"`
}

func (s Shape) String() string { return fmt.Sprintf("%dx%d", s.Trees, s.Depth) }

// A Candidate is the first rounds of a file, and what was measured of them.
type Candidate struct {
	File   string `json:"file"`
	Rounds int    `json:"rounds"`
	Shape
	Work     boost.Work `json:"work"`
	Accuracy float64    `json:"accuracy"`
	// Rates has one for each backend.
	Rates []Rate `json:"rates"`

	model *trees.Model
}

func (c *Candidate) forest() *forest.Forest { return (*boost.Plan)(c.model).Forest() }

// A Rate is a throughput.
type Rate struct {
	Threads       int     `json:"threads"`
	RowsPerSecond float64 `json:"rows_per_second"`
	// Front says that, with these threads, no other model is as good in both respects and better in one.
	Front bool `json:"front"`
}

// Files replaces each folder by its .json, .ubj and .txt files.
func Files(paths []string) (files []string, err error) {
	for _, path := range paths {
		// What cannot be looked at fails when it is loaded.
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, filepath.Clean(path))
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, e := range entries {
			if !e.IsDir() && slices.Contains([]string{".json", ".ubj", ".txt"}, filepath.Ext(e.Name())) {
				files = append(files, filepath.Join(path, e.Name()))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: the folder has no .json, .ubj or .txt file", path)
		}
	}
	for i, file := range files {
		if slices.Contains(files[:i], file) {
			return nil, fmt.Errorf("%s is given twice", file)
		}
	}
	return files, nil
}

// CheckRounds reports a word that [Grid.Add] would not understand.
func CheckRounds(rounds []string) error {
	for _, word := range rounds {
		if n, err := strconv.Atoi(word); (err != nil || n < 1) && word != "all" && word != "best" {
			return fmt.Errorf("%w: %.32q is not all, best or a number of rounds", backends.ErrConfig, word)
		}
	}
	return nil
}

// A Grid is models that take the same rows.
type Grid []*Candidate

// Model is one that stands for all in how it reads a table. The grid must not be empty.
func (g Grid) Model() *trees.Model { return g[0].model }

// Add appends the first rounds of m, which was loaded from path, for each of the words: a number, "best"
// or "all". It returns those that the file has no model for.
func (g *Grid) Add(path string, m *trees.Model, rounds []string) (lacking []string, err error) {
	whole := (*boost.Plan)(m).Forest()
	if len(*g) > 0 {
		if what := difference((*g)[0].forest(), whole); what != "" {
			return nil, fmt.Errorf("%s and %s differ in %s, so they cannot be compared", (*g)[0].File, path, what)
		}
	}
	var counts []int
	for _, word := range rounds {
		if r, err := treeio.ParseRounds(m, word); err == nil && r.Begin == 0 && r.End > 0 {
			counts = append(counts, r.End)
		} else {
			lacking = append(lacking, word)
		}
	}
	if counts == nil {
		return nil, fmt.Errorf("%s has %d rounds, and so none of the models asked for", path, m.Rounds())
	}
	slices.Sort(counts)
	depth := depthOf(whole)
	for _, n := range slices.Compact(counts) {
		if len(*g) == MostModels {
			return nil, fmt.Errorf("%s: the grid has more than the limit of %d models", path, MostModels)
		}
		c := &Candidate{File: path, Rounds: n}
		if c.model, err = m.Slice(0, n); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		c.Shape = Shape{len(c.forest().Trees), depth}
		*g = append(*g, c)
	}
	return lacking, nil
}

func difference(a, b *forest.Forest) string {
	switch {
	case a.Features != b.Features:
		return fmt.Sprintf("their number of features, %d and %d", a.Features, b.Features)
	case !slices.Equal(a.Names, b.Names):
		return "the names or order of their features"
	case a.Outputs() != b.Outputs():
		return fmt.Sprintf("their number of outputs, %d and %d", a.Outputs(), b.Outputs())
	case !maps.EqualFunc(recorded(a), recorded(b), slices.Equal):
		return "the values of their categories"
	}
	return ""
}

// recorded gives the categories whose values the file lists.
func recorded(f *forest.Forest) map[int][]string {
	lists := maps.Clone(f.Categories)
	maps.DeleteFunc(lists, func(_ int, values []string) bool { return values == nil })
	return lists
}

func depthOf(f *forest.Forest) (deepest int) {
	for _, t := range f.Trees {
		depths := make([]int, len(t.Nodes))
		for i, n := range t.Nodes {
			if n.Kind != forest.Leaf {
				depths[n.Left], depths[n.Right] = depths[i]+1, depths[i]+1
			}
		}
		deepest = max(deepest, slices.Max(depths))
	}
	return deepest
}
