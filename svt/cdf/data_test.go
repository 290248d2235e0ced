package cdf

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCDFStreams(t *testing.T) {
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of public events")
	}
	constants, err := ReadConstants(filepath.Join(data, "svt"), -1)
	must(t, err)
	for name, want := range map[string][4]int{
		"hbout_w6_100evts":                     {100, 159, 201, 79},
		"ebjt0p_fromp36_hboutForGPU_000_hbout": {3157, 6116, 7974, 2918},
	} {
		words, err := ReadStream(filepath.Join(data, "svt", name))
		must(t, err)
		r := fitOn(t, devicetest.Queue(t, devicetest.CPU(t)), constants, words)
		if got := [4]int{r.Events, r.Roads, r.Combinations, len(r.Tracks)}; got != want || r.Losses != 0 {
			t.Errorf("%s: got %v, want %v; faults %q", name, got, want, r.Faults)
		}
		if testing.Short() || r.Events < 1000 {
			continue
		}
		devicetest.Each(t, func(t *testing.T, q device.Queue) {
			if !reflect.DeepEqual(fitOn(t, q, constants, words), r) {
				t.Error("the result differs from the CPU's")
			}
		})
	}
}

func fitOn(t testing.TB, q device.Queue, c *Constants, words []uint32) *Result {
	t.Helper()
	r, err := NewFitter(q, c, 25).Fit(t.Context(), words)
	must(t, err)
	return r
}
