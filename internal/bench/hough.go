package bench

import (
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/hough"
	"github.com/sagitta-hep/sagitta/internal/tracker"
	"github.com/sagitta-hep/sagitta/sim"
)

// houghCircles is the paper's problem, whatever the session's events are: 5,000 hits on twelve
// layers, in 1024 x 1024 bins and 16 x 4 sectors.
func (s *session) houghCircles() (workload, error) {
	det := detgeom.Barrel12()
	g := geometry.New(det, 1)
	plan, err := hough.NewPlan(g, hough.Settings{PtMin: 0.9, CurvatureBins: 1024, AngleBins: 1024, PolarSectors: 16, AzimuthalSectors: 4})
	if err != nil {
		return workload{}, err
	}
	events, err := simulate(det, sim.Config{Particles: 380}, 1)
	return trackerSetup{det, tracker.NewFinderPlan(g, plan, s.Tracking.WorkBudget)}.workload(events, trackerOptions{}), err
}
