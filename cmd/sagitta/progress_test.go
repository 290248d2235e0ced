package main

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// barAfter steps a bar of four events once at each of the times, and returns what it drew.
func barAfter(width int, failure error, times ...time.Duration) string {
	var screen strings.Builder
	bar := newProgressBar(&screen, "working", 4)
	bar.width = width
	for _, elapsed := range times {
		bar.now = func() time.Time { return bar.start.Add(elapsed) }
		bar.step(failure)
	}
	bar.clear()
	return screen.String()
}

func TestProgressBar(t *testing.T) {
	const half = "working [============            ] 2/4 events, 6s left"
	blank := func(n int) string { return "\r" + strings.Repeat(" ", n) + "\r" }
	long := []time.Duration{time.Millisecond, 6 * time.Second, 6*time.Second + time.Millisecond}
	for name, c := range map[string][2]string{
		"a long run":        {barAfter(80, nil, long...), "\r" + half + blank(len(half))},
		"a narrow terminal": {barAfter(20, nil, long...), "\r" + half[:19] + blank(19)},
		"no terminal":       {barAfter(0, nil, long...), ""},
		"a short run":       {barAfter(80, nil, 1, 2, 3, 4), ""},
		"failures": {
			barAfter(80, errors.New("bad"), long...),
			"sagitta: bad\nsagitta: bad\n\r" + half + blank(len(half)) + "sagitta: bad\n",
		},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %q, want %q", name, c[0], c[1])
		}
	}
}
