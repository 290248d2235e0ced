package picture

import (
	"strings"
	"testing"

	"gonum.org/v1/plot"
)

func TestLabels(t *testing.T) {
	for want, ticks := range map[string][]plot.Tick{
		"0.2 0.5 1 2 5 10 20":           LogTicks(0.15, 30),
		"0.01 0.1 1 10 100 1000":        LogTicks(0.01, 1000),
		"2 3 4":                         LogTicks(2, 4),
		"1000.0001 1000.0002 1000.0003": Ticks(1000.0001, 1000.0003),
	} {
		var labels []string
		for _, tick := range ticks {
			if !tick.IsMinor() {
				labels = append(labels, tick.Label)
			}
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
