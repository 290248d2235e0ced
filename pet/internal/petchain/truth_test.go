package petchain

import (
	"bytes"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

func newTestJudge(t *testing.T, photons ...petfile.Single) *Judge {
	var file bytes.Buffer
	w := petfile.NewWriter(&file, petfile.Singles)
	must(t, w.Singles(photons))
	must(t, w.End())
	in, err := petfile.NewReader(&file, "a.truth", petfile.Singles)
	must(t, err)
	return NewJudge(in, 2)
}

func TestJudge(t *testing.T) {
	j := newTestJudge(t,
		petfile.Single{Time: 0, Energy: 511, X: 3, Y: 4}, petfile.Single{Time: 0, Energy: 300, Stack: 1, X: 9, Y: 9},
		petfile.Single{Time: 100_000, Energy: 511}, petfile.Single{Time: 100_001, Energy: 200, Stack: 1})
	singles := []petfile.Single{
		{Time: -500, Energy: 500, X: 3, Y: 4},
		{Time: 700, Stack: 1, X: 8, Y: 12},
		{Time: 100_500, Energy: 520, Y: 1},
		{Time: 100_600, Stack: 1},
		{Time: 300_000},
		{Time: 300_001, Stack: 1},
	}
	// A pair is known to be one only when the next single comes.
	must(t, j.Add(singles[:2], nil))
	must(t, j.Add(singles[2:], singles[:4]))
	must(t, j.Add(nil, singles[4:]))
	must(t, j.End())
	if j.Matched != 4 || j.Unmatched != 2 || j.True != 1 || j.Random != 2 || j.RightCrystal != 2 || j.Absorbed != 2 || j.Energy != 1020 ||
		j.Distance != [2]int64{1, 4} || j.RightLine != [2]int64{3, 2} || j.NearBy != [2]int64{4, 3} {
		t.Errorf("got %+v", j)
	}
}

func TestFaultyTruthIsNamed(t *testing.T) {
	for want, photon := range map[string]petfile.Single{"out of order": {Time: 4}, "stack 2": {Time: 5, Stack: 2}, "(0, 30)": {Time: 5, Y: 30}} {
		err := newTestJudge(t, petfile.Single{Time: 5}, photon).End()
		if err == nil || !strings.HasPrefix(err.Error(), "a.truth: byte 40: record 1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
