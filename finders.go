package sagitta

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/roads"
	"github.com/sagitta-hep/sagitta/internal/tracker"
)

// plan prepares the chosen finder for a detector.
func (c Config) plan(g *geometry.Geometry) (*tracker.Plan, error) {
	if (c.Finder == "svt") != (c.Bank != nil) {
		return nil, fmt.Errorf("%w: the finder svt needs a bank, and no other takes one", ErrConfig)
	}
	switch c.Finder {
	case "ca":
		return tracker.NewPlan(g, c.passes(), c.WorkBudget), nil
	case "hough":
		plan, err := c.houghPlan(g)
		if err != nil {
			return nil, err
		}
		return tracker.NewFinderPlan(g, plan, c.WorkBudget), nil
	case "svt":
		plan, err := roads.NewPlan(g, (*roads.Bank)(c.Bank))
		return tracker.NewFinderPlan(g, plan, c.WorkBudget), err
	default:
		return nil, fmt.Errorf("%w: finder %q is not ca, hough or svt", ErrConfig, c.Finder)
	}
}
