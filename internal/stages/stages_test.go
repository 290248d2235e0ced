package stages_test

import (
	"testing"

	"github.com/sagitta-hep/sagitta/internal/stages"
)

func TestLapsAddUpByName(t *testing.T) {
	stages.Start(t.Context())("without a clock")
	var clock stages.Clock
	lap := stages.Start(stages.With(t.Context(), &clock))
	for _, name := range []string{"grid", "fit", "grid"} {
		lap(name)
	}
	if s := clock.Stages; len(s) != 2 || s[0].Name != "grid" || s[1].Name != "fit" {
		t.Errorf("got %v", s)
	}
}
