package cdf

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

// plainChi2s lists the best chi2 of each combination of a sound stream, in float64.
func plainChi2s(c *Constants, words []uint32) (chi2s []float64) {
	var layers [siliconLayers + 1][]uint32
	var walk func(layer int, hits [siliconLayers + 1]uint32, absent int)
	walk = func(layer int, hits [siliconLayers + 1]uint32, absent int) {
		if layer >= 0 {
			if len(layers[layer]) == 0 {
				walk(layer-1, hits, layer)
			}
			for _, hits[layer] = range layers[layer] {
				walk(layer-1, hits, absent)
			}
			return
		}
		best := math.Inf(1)
		for out := range siliconLayers {
			if absent >= 0 && out != absent {
				continue
			}
			used := slices.Delete(slices.Clone(hits[:siliconLayers]), out, out+1)
			var chi2 float64
			for _, row := range c.sets[int(barrelOf(used[0]))*siliconLayers+out][parameters:] {
				y := float64(row.Intercept) + float64(row.Slopes[4])*float64(driftPhi(hits[5])) + float64(row.Slopes[5])*float64(driftCurvature(hits[5]))
				for k, hit := range used {
					y += float64(row.Slopes[k]) * float64(hit&coordinateMask)
				}
				chi2 += y * y
			}
			best = min(best, chi2)
		}
		chi2s = append(chi2s, best)
	}
	for i := 0; i < len(words); i++ {
		switch layer := layerOf(words[i]); {
		case words[i]&endEvent != 0:
		case words[i]&endPacket != 0:
			walk(driftLayer, [siliconLayers + 1]uint32{}, -1)
			clear(layers[:])
		case layer == driftLayer:
			i++
			fallthrough
		default:
			layers[layer] = append(layers[layer], words[i])
		}
	}
	return chi2s
}

func TestEveryBackendFitsAsAPlainLoopDoes(t *testing.T) {
	c, words := Sample(2500) // more than one batch
	all := plainChi2s(c, words)
	passed := slices.DeleteFunc(slices.Clone(all), func(chi2 float64) bool { return chi2 >= 25 })
	want := fitOn(t, devicetest.Queue(t, devicetest.Reference(t)), c, words)
	if want.Combinations != len(all) || len(passed) == 0 || len(want.Faults) > 0 ||
		!slices.EqualFunc(want.Tracks, passed, func(t track, chi2 float64) bool { return math.Abs(float64(t.Chi2)-chi2) < 1e-4 }) {
		t.Fatalf("%d tracks of %d, want %d of %d, or their chi2 differ; faults %q", len(want.Tracks), want.Combinations, len(passed), len(all), want.Faults)
	}
	if testing.Short() {
		return
	}
	devicetest.Each(t, func(t *testing.T, q device.Queue) {
		if !reflect.DeepEqual(fitOn(t, q, c, words), want) {
			t.Error("the result differs from the reference's")
		}
	})
}

func TestFaultsAreNamedAndTheRestIsFitted(t *testing.T) {
	c, _ := Sample(0)
	hits, drift, end := []uint32{0, 1 << layerShift, 2 << layerShift, 3 << layerShift}, []uint32{7 << layerShift, 9}, []uint32{endPacket | 42}
	road := slices.Concat(hits, drift, end)
	event := func(parts ...[]uint32) []uint32 {
		words := slices.Concat(parts...)
		return append(words, ending(0, words...))
	}
	flipped := event(road)
	flipped[1] ^= 4
	q := devicetest.Queue(t, devicetest.Reference(t))
	for _, test := range []struct {
		words          []uint32
		fault          string
		fitted, losses int
	}{
		{flipped, "word 16: bad parity", 0, 1},
		{road, "word 15: the stream is cut off before", 1, 0},
		{slices.Concat(road, hits), "word 19: the stream is cut off inside a road", 1, 1},
		{event(slices.Repeat(hits, 11), drift, end, road), "word 55: road 42 has 14641 combinations", 1, 1},
		{event(slices.Repeat(road[:6], 5000), end), "word 30009: road 42 has 3.125e+18 combinations", 0, 1},
		{event(slices.Repeat(hits[:1], 300), road), "word 315: road 42 has 306 words", 0, 1},
		{event(hits, drift[:1], end), "word 13: 1c0000 starts a drift-chamber track", 0, 1},
		{event(road, drift[:1]), "word 17: the event ends inside a road", 1, 1},
		{event([]uint32{6 << barrelShift}, road), "word 9: 030000 is a hit in half-barrel 6", 0, 1},
		{event([]uint32{6 << layerShift, 0}, road), "word 9: 180000 is marked layer 6", 0, 1},
		{event([]uint32{endEvent}, road), "word 9: 400000 has bit 22", 0, 1},
	} {
		r := fitOn(t, q, c, append(event(road), test.words...))
		if len(r.Faults) != 1 || !strings.HasPrefix(r.Faults[0], "event 2, "+test.fault) || r.Combinations != 1+test.fitted || r.Losses != test.losses {
			t.Errorf("want %q: got %q, %d combinations, %d losses", test.fault, r.Faults, r.Combinations, r.Losses)
		}
	}
	if r := fitOn(t, q, c, nil); len(r.Faults) != 1 || r.Losses > 0 {
		t.Errorf("an empty stream gives %+v", r)
	}
	for _, words := range [][]uint32{event(), event(end), event(hits, end), event(hits[1:], drift, end)} {
		if r := fitOn(t, q, c, words); len(r.Faults)+r.Combinations > 0 {
			t.Errorf("%x: got %+v", words, r)
		}
	}
}

func TestBadFilesAreNamedWithTheirLine(t *testing.T) {
	sound, err := os.ReadFile("../../svt/testdata/w0z0.fcon")
	must(t, err)
	change := func(old, text string) string { return strings.Replace(string(sound), old, text, 1) }
	for _, test := range []struct{ name, text, want string }{
		{"stream", "\ufeff0x12\r\n\n800000\n", "stream: line 3: word 2 is \"800000\""},
		{"stream", "\xff\xfe1\x00\n\x00z\x00", "stream: line 2: word 2 is \"z\""},
		{"stream", "12\r13\r", "line 1 has a carriage return"},
		{"stream", strings.Repeat("0", 1<<17), "line 1 is longer"},
		{"w0z0.fcon", change("Version 4", "Version 5"), "w0z0.fcon: line 1: a block starts"},
		{"w0z0.fcon", change("1235F", "1234F"), "line 26: the layers are"},
		{"w0z0.fcon", change("1e-05", "NaN"), "line 14: \"NaN\" is not a number"},
		{"w0z0.fcon", change("1e-05 0", "1e-05"), "line 14: there are 7 numbers"},
		{"w0z0.fcon", string(sound[:len(sound)-2]), "cut off inside a block"},
		{"w0z0.fcon", "", "no block for layers"},
		{"w0z1.fcon", string(sound), "the file's name says 1"},
		{"z0.fcon", string(sound), "gives no wedge"},
		{"notes", "", "no file of constants"},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, test.name), []byte(test.text), 0o600))
		_, err := ReadConstants(dir, -1)
		if test.name == "stream" {
			_, err = ReadStream(filepath.Join(dir, test.name))
		}
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got error %v, want %q", err, test.want)
		}
	}
}

func TestPackedFields(t *testing.T) {
	c := Constants{wedge: 6}
	c.steps[11] = [parameters]float32{1e-5, 1e-3, 1}
	hits := [siliconLayers + 1]uint32{2<<barrelShift | 0x401, 0, 3, 4, 3<<barrelShift | 5, 0x1442d0}
	got := c.pack(&track{road: 1<<20 | 77, fitted: fitted{
		Hits: combination{Hits: hits}, Set: 11, Curvature: -3e-5, D0: 9, Phi: -math.Pi / 2, Chi2: 6.6,
	}})
	want := [7]uint32{1<<20 | 3<<16 | 2<<13 | 2048, 1<<18 | 3<<10 | 511, 6<<17 | 77, 1, 4<<10 | 3, 7<<10 | 5, 1<<21 | 9<<9 | 0xd0}
	if got != want {
		t.Errorf("got %06x, want %06x", got, want)
	}
}
