package validation

import (
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/event"
)

const trackMatching = "a track belongs to the particle that made more than half of its hits, and finds it if it " +
	"holds more than half of that particle's hits; fakes and clones are among tracks of 3 or more hits; " +
	"only hits with truth count"

// minTrackHits is the number of hits with truth below which a track is not judged fake or clone.
const minTrackHits = 3

// A TrackReport adds the TrackML score and the quality of the fit to the rates.
type TrackReport struct {
	Report
	// FailedFits counts the tracks without parameters. They are in the overall rates, but their
	// fakes and clones are in no bin.
	FailedFits int
	// Residuals are fitted minus true parameters, and Pulls are those over the fitted errors. Both
	// are indexed by [event.Parameter], and are over the tracks that found a selected particle.
	Residuals, Pulls [5]Moments
	// CoreResiduals and CorePulls leave out each value whose pull is beyond 5. One hard scatter, or
	// one wrong label in the truth, can outweigh a thousand good tracks in the full moments.
	CoreResiduals, CorePulls [5]Moments

	scores Moments
}

// Score is the TrackML score: the weight of the hits that lie on the track which found their
// particle, over the weight of all hits. It is the mean over the events that have any weight, and
// 0 if none has. Truth without weights gives every hit but noise the same.
func (r *TrackReport) Score() float64 { return r.scores.mean }

// Add counts in another report that was made with the same Config.
func (r *TrackReport) Add(other *TrackReport) {
	r.Report.Add(&other.Report)
	r.FailedFits += other.FailedFits
	r.scores.add(other.scores)
	for p := range r.Pulls {
		r.Residuals[p].add(other.Residuals[p])
		r.Pulls[p].add(other.Pulls[p])
		r.CoreResiduals[p].add(other.CoreResiduals[p])
		r.CorePulls[p].add(other.CorePulls[p])
	}
}

// String gives the score, the overall rates and their rules, a line each.
func (r TrackReport) String() string {
	if r.scores.N == 0 {
		return fmt.Sprintf("score       - (no hit has weight)\n%v", r.Report)
	}
	return fmt.Sprintf("score       %.4f\n%v", r.Score(), r.Report)
}

// Tracks judges an event's tracks. An event without Particles has a score, fakes and clones, but
// no efficiency.
func Tracks(ev *event.Event, tracks *event.Tracks, config Config) (*TrackReport, error) {
	t, err := newTruth(ev, config)
	if err != nil {
		return nil, err
	}
	if err := tracks.Validate(ev.Hits.Len()); err != nil {
		return nil, fmt.Errorf("validation: %w", err)
	}
	matches, best := t.matchAll(tracks)
	r := &TrackReport{Report: newReport(trackMatching, t.config)}
	found := make([]bool, len(t.particles))
	var weight float64
	for i, m := range matches {
		pt, eta := float64(tracks.Pt[i]), float64(tracks.Eta[i])
		fitted := tracks.Status[i] != event.FitFailed
		if !fitted {
			r.FailedFits++
			pt, eta = math.NaN(), math.NaN()
		}
		if m.labelled >= minTrackHits {
			r.countCandidate(pt, eta, m.owner < 0, m.owner >= 0 && best[m.owner] != i)
		}
		if m.owner < 0 || 2*m.own <= t.particles[m.owner].hits {
			continue
		}
		found[m.owner] = true
		weight += m.weight
		if fitted && config.Detector != nil && t.selected(m.owner) {
			r.compareFit(tracks, i, truePerigee(ev.Particles, t.particles[m.owner].row, config))
		}
	}
	r.countParticles(t, found)
	if t.total > 0 {
		r.scores.fill(weight / t.total)
	}
	return r, nil
}

// A match says whose a track is.
type match struct {
	labelled int     // hits with truth
	owner    int32   // the particle that made more than half of them, or noise
	own      int     // its hits on the track
	weight   float64 // of those
}

// matchAll also returns each particle's best track: of those long enough to be judged, the first
// with the most of its hits.
func (t *truth) matchAll(tracks *event.Tracks) (matches []match, best map[int32]int) {
	matches, best = make([]match, tracks.Len()), map[int32]int{}
	for i := range matches {
		m := t.match(tracks.HitsOf(i))
		matches[i] = m
		if rival, ok := best[m.owner]; m.labelled >= minTrackHits && (!ok || m.own > matches[rival].own) {
			best[m.owner] = i
		}
	}
	return matches, best
}

func (t *truth) match(rows []int32) match {
	// Boyer and Moore's vote leaves the only owner that can have a majority.
	m, lead := match{owner: noise}, 0
	for _, row := range rows {
		switch owner := t.owner[row]; {
		case owner == unlabelled:
			continue
		case lead == 0 || owner == m.owner:
			m.owner = owner
			lead++
		default:
			lead--
		}
		m.labelled++
	}
	for _, row := range rows {
		if t.owner[row] == m.owner {
			m.own++
			m.weight += t.weight[row]
		}
	}
	if 2*m.own <= m.labelled {
		return match{labelled: m.labelled, owner: noise}
	}
	return m
}
