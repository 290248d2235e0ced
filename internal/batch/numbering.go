package batch

import (
	"path/filepath"
	"slices"

	"github.com/sagitta-hep/sagitta/eventio"
)

// A numbering finds the entries of events that have no number of their own, by their file's name and
// their place in it.
type numbering map[inputPlace][]*EventSummary

type inputPlace struct {
	name  string
	index int
}

func (n numbering) add(e *EventSummary) {
	at := inputPlace{filepath.Base(e.Input), e.InputIndex}
	n[at] = append(n[at], e)
}

func (n numbering) namesakes(source eventio.Source) []*EventSummary {
	return n[inputPlace{filepath.Base(source.Hits), source.Index}]
}

// of returns the number that a source has in the results, which may have been copied elsewhere with it.
func (n numbering) of(source eventio.Source, in *input) uint64 {
	if source.Numbered {
		return source.ID
	}
	entries := n.namesakes(source)
	if i := slices.IndexFunc(entries, in.gave); i >= 0 {
		return entries[i].EventID
	}
	if len(entries) == 1 {
		return entries[0].EventID
	}
	return source.ID
}

// renumber gives each source without a number of its own the one that it has among the entries, or
// else one that is free there.
func renumber(sources []eventio.Source, inputs inputs, entries []EventSummary) {
	taken, byID, numbers := map[uint64]bool{}, map[uint64]*EventSummary{}, numbering{}
	for i := range entries {
		byID[entries[i].EventID] = &entries[i]
		numbers.add(&entries[i])
	}
	for _, source := range sources {
		taken[source.ID] = source.Numbered
	}
	var free uint64
	for i := range sources {
		source := &sources[i]
		if source.Numbered {
			continue
		}
		candidates := numbers.namesakes(*source)
		if e := byID[source.ID]; e != nil && e.Input == "" {
			candidates = []*EventSummary{e} // a stored summary may not name inputs
		}
		if at := slices.IndexFunc(candidates, func(e *EventSummary) bool { return inputs[source.Hits].gave(e) && !taken[e.EventID] }); at >= 0 {
			source.ID = candidates[at].EventID
		} else {
			for taken[free] || byID[free] != nil {
				free++
			}
			source.ID = free
		}
		taken[source.ID] = true
	}
}
