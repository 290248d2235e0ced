package batch

import (
	"cmp"
	"os"
	"slices"

	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/output"
)

// An input is a hits file, as a summary names it.
type input struct {
	path string
	// stamp changes when the file does. A pipe has none.
	stamp  string
	events int
	// rank is the file's place among the others.
	rank int
}

// inputs are found by [eventio.Source.Hits].
type inputs map[string]*input

func inputsOf(sources []eventio.Source) inputs {
	all := inputs{}
	for _, s := range sources {
		if all[s.Hits] == nil {
			in := &input{path: output.Resolve(s.Hits), rank: len(all)}
			if info, err := os.Stat(s.Hits); err == nil && info.Mode().IsRegular() {
				in.stamp = digest("%s %d %d", info.Name(), info.Size(), info.ModTime().UnixNano())
			}
			all[s.Hits] = in
		}
		all[s.Hits].events++
	}
	return all
}

// inFileOrder returns the places of the sources in the order in which they are read fastest.
func (all inputs) inFileOrder(sources []eventio.Source) []int {
	order := make([]int, len(sources))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &sources[i], &sources[j]
		return cmp.Or(cmp.Compare(all[a.Hits].rank, all[b.Hits].rank), cmp.Compare(a.Index, b.Index))
	})
	return order
}

// gave says whether an entry came from this file, which may since have changed, or have been moved.
func (in *input) gave(e *EventSummary) bool {
	if in.stamp == "" {
		return false
	}
	if in.path == e.Input || in.stamp != e.InputStamp {
		return in.path == e.Input
	}
	_, err := os.Lstat(e.Input)
	return err != nil
}

// Paths lists the files that the sources read.
func Paths(sources []eventio.Source) []string {
	seen := map[string]bool{"": true}
	var paths []string
	for _, s := range sources {
		for _, path := range [...]string{s.Hits, s.Truth, s.Particles} {
			if !seen[path] {
				seen[path], paths = true, append(paths, path)
			}
		}
	}
	return paths
}
