package validation

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/event"
)

const chargeRule = "of the tracks that are their particle's best and have a measured charge"

// countCharge takes a particle's row in made, which is negative if it has none.
func (r *TrackReport) countCharge(tracks *event.Tracks, i int, made *event.Particles, row int) {
	if s := tracks.Status[i]; row >= 0 && s != event.FitFailed && s != event.FitStraight && tracks.Q[i] != 0 && made.Q[row] != 0 {
		r.WrongCharge.count((tracks.Q[i] > 0) != (made.Q[row] > 0))
	}
}

// Warnings are sentences on what makes the figures say less than they seem to.
func (r *Report) Warnings() []string {
	if r.Efficiency.Total > 0 {
		return nil
	}
	return []string{"0 of 0 particles are selected, so there is no efficiency: check that the events have their particles, " +
		"in GeV and mm, and that some are " + r.Selection}
}

// Warnings are those of [Report.Warnings], and one if over a tenth of the charges are wrong, which
// neither the score nor any other rate shows.
func (r *TrackReport) Warnings() []string {
	warnings, cause := r.Report.Warnings(), "the tracks may be too stiff for the field, or the detector may be wrong"
	if r.WrongCharge.Value() > 0.5 {
		cause = "check the sign of the detector's field"
	}
	if r.WrongCharge.Value() > 0.1 {
		warnings = append(warnings, fmt.Sprintf("%v of the matched tracks have the wrong charge: %s", r.WrongCharge, cause))
	}
	return warnings
}
