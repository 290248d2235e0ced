package sagitta

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/tracker"
)

// plan prepares the chosen finder for a detector.
func (c Config) plan(g *geometry.Geometry) (*tracker.Plan, error) {
	switch c.Finder {
	case "ca":
		return tracker.NewPlan(g, c.passes(), c.WorkBudget), nil
	default:
		return nil, fmt.Errorf("%w: finder %q is not ca, hough or svt", ErrConfig, c.Finder)
	}
}
