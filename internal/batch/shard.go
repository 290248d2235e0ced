package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/eventio"
)

// A Shard is one of Count parts of a run, from 0. The zero Shard is a whole run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, badIndex := strconv.ParseUint(before, 10, 31)
	count, badCount := strconv.ParseUint(after, 10, 31)
	if badIndex != nil || badCount != nil || index >= count {
		return Shard{}, errors.New("want I/N with I from 0 to N-1, such as 0/3")
	}
	return Shard{int(index), int(count)}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

func (s Shard) name() string {
	if s.Count == 0 {
		return "its run"
	}
	return "shard " + s.String()
}

// Of returns the shard's events. They are dealt out by rising number, so the shares are even
// whatever the numbers, and do not depend on the order of the input.
func (s Shard) Of(sources []eventio.Source) (own []eventio.Source) {
	if s.Count == 0 {
		return sources
	}
	sorted := slices.SortedFunc(slices.Values(sources), func(a, b eventio.Source) int { return cmp.Compare(a.ID, b.ID) })
	for i := s.Index; i < len(sorted); i += s.Count {
		own = append(own, sorted[i])
	}
	return own
}

const partName = "-%d-of-%d"

// part ends the names of the shard's own files.
func (s Shard) part() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf(partName, s.Index, s.Count)
}

func (s Shard) summaryName() string { return "summary" + s.part() + ".json" }

func (s Shard) journalName() string { return journalName + s.part() }

// shardsIn lists the shards that have a summary in a folder.
func shardsIn(dir string) (shards []Shard) {
	entries, _ := os.ReadDir(dir) // what is no folder has no shards
	for _, e := range entries {
		var s Shard
		_, err := fmt.Sscanf(e.Name(), "summary"+partName, &s.Index, &s.Count)
		if err == nil && s.Index >= 0 && s.Index < s.Count && s.summaryName() == e.Name() {
			shards = append(shards, s)
		}
	}
	return shards
}
