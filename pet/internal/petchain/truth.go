package petchain

import (
	"errors"
	"io"
	"math"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A single is matched with its stack's latest true photon that is at most this much, in ps, after it,
// if that is at most a cluster's window before it.
const truthLead = 2000

// A Judge compares singles and coincidences with the truth, which it reads as their time advances.
type Judge struct {
	// Matched singles have a true photon. The sums below are over them, and for x and y.
	Matched, Unmatched int64
	Distance           [2]int64
	RightLine, NearBy  [2]int64
	RightCrystal       int64
	// Absorbed counts those whose photon left all its energy, and Energy and Squares sum over them.
	Absorbed        int64
	Energy, Squares float64
	// A coincidence is true if its singles' photons are of one decay.
	True, Random int64

	in     *petfile.Reader
	frame  []byte
	at     int
	time   int64
	latest []petfile.Single
	// decays has the true times of the singles that may yet come in a pair.
	decays []match
}

type match struct {
	single petfile.Single
	decay  int64
}

const noDecay = math.MinInt64

// NewJudge takes a file of true photons.
func NewJudge(truth *petfile.Reader, stacks int) *Judge {
	j := &Judge{in: truth, latest: make([]petfile.Single, stacks), time: -petfile.MaxTime}
	for i := range j.latest {
		j.latest[i].Time = noDecay
	}
	return j
}

// advance reads the photons up to a time.
func (j *Judge) advance(until int64) error {
	for ; ; j.at += petfile.RecordSize {
		if j.at == len(j.frame) {
			frame, err := j.in.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			j.frame, j.at = frame, 0
		}
		t := petfile.GetSingle(j.frame[j.at:])
		switch {
		case t.Time > until:
			return nil
		case t.Time < j.time:
			return j.in.Errorf(j.at, "photons are out of order: %d ps is before %d ps", t.Time, j.time)
		case int(t.Stack) >= len(j.latest):
			return j.in.Errorf(j.at, "stack %d is unknown: the corrections end at stack %d", t.Stack, len(j.latest)-1)
		case max(t.X, t.Y) >= petfile.Lines:
			return j.in.Errorf(j.at, "crystal (%d, %d) is not on lines 0 to %d", t.X, t.Y, petfile.Lines-1)
		}
		j.time, j.latest[t.Stack] = t.Time, t
	}
}

// Add takes what a chain emits.
func (j *Judge) Add(singles, pairs []petfile.Single) error {
	for _, s := range singles {
		if err := j.advance(s.Time + truthLead); err != nil {
			return err
		}
		t := j.latest[s.Stack]
		if t.Time < s.Time-petfile.ClusterWindow {
			t.Time = noDecay
			j.Unmatched++
		} else {
			j.score(s, t)
		}
		j.decays = append(j.decays, match{s, t.Time})
	}
	at := 0
	for ; len(pairs) > 0; pairs = pairs[2:] {
		for j.decays[at].single != pairs[0] {
			at++
		}
		if decay := j.decays[at].decay; decay != noDecay && decay == j.decays[at+1].decay {
			j.True++
		} else {
			j.Random++
		}
	}
	j.decays = j.decays[:copy(j.decays, j.decays[max(len(j.decays)-2, 0):])]
	return nil
}

func (j *Judge) score(s, t petfile.Single) {
	j.Matched++
	for axis, d := range [2]int{int(s.X) - int(t.X), int(s.Y) - int(t.Y)} {
		d = max(d, -d)
		j.Distance[axis] += int64(d)
		j.RightLine[axis] += int64(bit(d == 0))
		j.NearBy[axis] += int64(bit(d <= 1))
	}
	j.RightCrystal += int64(bit(s.X == t.X && s.Y == t.Y))
	if t.Energy > petfile.PeakEnergy-1 {
		e := float64(s.Energy)
		j.Absorbed, j.Energy, j.Squares = j.Absorbed+1, j.Energy+e, j.Squares+float64(e*e)
	}
}

// End checks the rest of the truth.
func (j *Judge) End() error { return j.advance(math.MaxInt64) }
