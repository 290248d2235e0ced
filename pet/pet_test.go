package pet_test

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/pet"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func run(t *testing.T, config pet.Config, hits string, o pet.RunOptions) *pet.Report {
	t.Helper()
	chain, err := pet.New(devicetest.CPU(t), config)
	must(t, err)
	r, err := chain.Run(t.Context(), bytes.NewReader(read(t, hits)), o)
	must(t, err)
	if r.Singles != r.OutsideWindow+r.Unpaired+2*r.Coincidences+r.InMultiples {
		t.Errorf("the singles do not add up: %+v", r)
	}
	return r
}

// simulateBeam moves to an empty folder, and leaves a fan beam's run there.
func simulateBeam(t *testing.T, stacks, photons int) pet.FanBeam {
	t.Chdir(t.TempDir())
	must(t, pet.Simulate(t.Context(), ".", pet.Simulation{Source: "beam", Stacks: stacks, Photons: photons, Seed: 1, ScannerSeed: 1}))
	return pet.FanBeam{Hits: "beam.hits", Steps: "steps.csv", Corrections: "corrections.csv"}
}

func calibrated(t *testing.T, stacks, photons int) pet.Config {
	_, err := simulateBeam(t, stacks, photons).Calibrate(t.Context(), "patterns.csv")
	must(t, err)
	return pet.Config{Corrections: "corrections.csv", Patterns: "patterns.csv"}
}

var version1 = pet.Config{Corrections: "testdata/v1/corrections.csv", Patterns: "testdata/v1/patterns.csv.gz", Method: "cog"}

// The expected files were worked out from the documentation, and not by the chain.
func TestVersion1Files(t *testing.T) {
	dir := t.TempDir()
	o := pet.RunOptions{Coincidences: filepath.Join(dir, "coincidences.bin"), Singles: filepath.Join(dir, "singles.bin"), Truth: "testdata/v1/scan.truth"}
	r := run(t, version1, "testdata/v1/scan.hits", o)
	for _, name := range []string{"coincidences.bin", "singles.bin"} {
		if got := read(t, filepath.Join(dir, name)); !bytes.Equal(got, read(t, "testdata/v1/"+name)) {
			t.Errorf("%s is %x", name, got)
		}
	}
	want := pet.Accuracy{
		Matched: 3, MeanError: [2]float64{1.0 / 3, 0}, RightLine: [2]float64{2.0 / 3, 1}, WithinOne: [2]float64{1, 1},
		RightCrystal: 2.0 / 3, EnergyMean: 511, True: 1,
	}
	if r.Bytes != 128 || r.Hits != 5 || r.Singles != 4 || r.OutsideWindow != 1 || *r.Accuracy != want {
		t.Errorf("got %+v and %+v", r, r.Accuracy)
	}
}

// testdata/models are 20 x 4, made from stack 0 of scanner 1 by the commands in docs/companions/pet.md.
func TestTreesAndLikelihoodBeatTheCentreOfGravity(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates 70,000 photons")
	}
	models, err := filepath.Abs("testdata/models")
	must(t, err)
	config := calibrated(t, 1, 40_000)
	must(t, pet.Simulate(t.Context(), ".", pet.Simulation{Source: "flood", Stacks: 1, Photons: 30_000, Seed: 7, ScannerSeed: 1}))
	accuracy := func(method, models string) *pet.Accuracy {
		config.Method, config.Models = method, models
		return run(t, config, "flood.hits", pet.RunOptions{Truth: "flood.truth", FloodMap: "flood.png"}).Accuracy
	}
	cog := accuracy("cog", "")
	for method, a := range map[string]*pet.Accuracy{"ml": accuracy("ml", ""), "trees": accuracy("", models)} {
		for axis := range 2 {
			if a.MeanError[axis] > 0.95*cog.MeanError[axis] || a.RightLine[axis] < cog.RightLine[axis]+0.03 {
				t.Errorf("%s gives %+v, and the centre of gravity %+v", method, a, cog)
			}
		}
		if math.Abs(a.EnergyMean-511) > 5 || a.EnergyRMS > 38 {
			t.Errorf("%s gives %.1f keV, with an RMS of %.1f", method, a.EnergyMean, a.EnergyRMS)
		}
	}
	picture, err := png.Decode(bytes.NewReader(read(t, "flood.png")))
	must(t, err)
	// No centre of gravity reaches a corner, and every crystal has singles.
	dark := func(x, y int) bool { r, _, _, _ := picture.At(x, y).RGBA(); return r == 0 }
	if size := picture.Bounds().Size(); !dark(0, 0) || dark(size.X*3/4, size.Y/2) {
		t.Error("the flood map is blank")
	}
}

func TestSkewCorrectionsKeepTrueCoincidences(t *testing.T) {
	if testing.Short() {
		t.Skip("calibrates two stacks")
	}
	config := calibrated(t, 2, 12_000)
	must(t, pet.Simulate(t.Context(), ".", pet.Simulation{Stacks: 2, Photons: 4000, Rate: 1e6, ScannerSeed: 1}))
	config.Method, config.Window = "cog", 1
	corrected := run(t, config, "scan.hits", pet.RunOptions{Truth: "scan.truth"}).Accuracy
	rows := strings.Split(string(read(t, config.Corrections)), "\n")
	for i := 1; i < len(rows)-1; i++ {
		cells := strings.Split(rows[i], ",")
		cells[2] = "0"
		rows[i] = strings.Join(cells, ",")
	}
	must(t, os.WriteFile(config.Corrections, []byte(strings.Join(rows, "\n")), 0o666))
	raw := run(t, config, "scan.hits", pet.RunOptions{}).Coincidences
	if corrected.True < 150 || corrected.Random > corrected.True/20 || raw > corrected.True*3/4 {
		t.Errorf("got %+v, and %d coincidences without skews", corrected, raw)
	}
}

func TestExport(t *testing.T) {
	beam := simulateBeam(t, 2, 600)
	for set, features := range map[int]int{0: 84, 1: 66} {
		r, err := beam.Export(t.Context(), "sets", pet.TrainingSet{Features: set, MinPhotons: 700})
		must(t, err)
		var rows, near int64
		for stack := range 2 {
			lines := strings.Fields(string(read(t, fmt.Sprintf("sets/stack%04d.csv", stack))))
			if !strings.HasPrefix(lines[0], "c0,c1,") || !strings.HasSuffix(lines[0], ",axis,line") {
				t.Errorf("the header is %s", lines[0])
			}
			for _, line := range lines[1:] {
				cells := strings.Split(line, ",")
				var hottest, label int
				if _, err := fmt.Sscan(cells[65]+" "+cells[len(cells)-1], &hottest, &label); err != nil || len(cells) != features+2 {
					t.Fatalf("a row is %s", line)
				}
				place := map[string]int{"x": hottest/4%4*2 + hottest%2, "y": hottest/16*2 + hottest/2%2}[cells[features]]
				if rows++; math.Abs(4*float64(place)+0.5-float64(label)) < 3 {
					near++
				}
			}
		}
		if rows != r.Used || r.Cut == 0 || r.BeamOff != 0 || near < rows*8/10 {
			t.Errorf("%d rows, of which %d have their hottest channel near the beam, for %+v", rows, near, r)
		}
	}
}

func TestFaultyBeamsWriteNothing(t *testing.T) {
	beam := simulateBeam(t, 1, 600)
	_, err := beam.Calibrate(t.Context(), "out/patterns.csv")
	checkError(t, err, "near line 0 of x while the beam is there, but needs 30")
	_, err = beam.Calibrate(t.Context(), "steps.csv")
	checkError(t, err, "steps.csv is an input")
	must(t, os.WriteFile("steps.csv", []byte("start_ps,axis,line\n0,x,3\n"), 0o666))
	_, err = beam.Export(t.Context(), "out", pet.TrainingSet{})
	checkError(t, err, "stack 0 has no single of at least 0 photons with the beam on a line of y")
	checkError(t, pet.Simulate(t.Context(), ".", pet.Simulation{Stacks: 1, ScannerSeed: 2}), "corrections.csv is of another scanner")
	if left, _ := filepath.Glob("out/*"); left != nil {
		t.Errorf("%v were left", left)
	}
}

func TestUnfitModelsAreRefused(t *testing.T) {
	model := string(read(t, "testdata/models/stack0000-x.json"))
	for _, c := range []struct{ name, old, faulty, want string }{
		{"stack0001-y.json", `"cog_x"`, `"z"`, `stack0001-y.json: feature 66 is named "z"`},
		{"stack0001-y.json", `"reg:squarederror"`, `"reg:gamma"`, "stack0001-y.json: trees: the model does not predict the plain sum"},
		{"stack0001-y.json", `"trees"`, `"`, "stack0001-y.json"},
		{"stack0001-z.json", "", "", "stack0001-y.json: no such model"},
		{"stack0001-x.ubj", "", "", "keep one"},
	} {
		config := version1
		config.Method, config.Models = "", t.TempDir()
		for _, name := range []string{"stack0000-x.json", "stack0000-y.json", "stack0001-x.json"} {
			must(t, os.WriteFile(filepath.Join(config.Models, name), []byte(model), 0o666))
		}
		must(t, os.WriteFile(filepath.Join(config.Models, c.name), []byte(strings.Replace(model, c.old, c.faulty, 1)), 0o666))
		_, err := pet.New(devicetest.CPU(t), config)
		checkError(t, err, c.want)
	}
}

func TestSettingsOutOfRange(t *testing.T) {
	for _, c := range []pet.Config{{Method: "trees"}, {Method: "ml", Models: "m"}, {EnergyMin: 700}, {EnergyMax: math.NaN()}, {Window: 41}, {Threads: -1}} {
		c.Corrections, c.Patterns = version1.Corrections, version1.Patterns
		if _, err := pet.New(devicetest.CPU(t), c); !errors.Is(err, backends.ErrConfig) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	for _, s := range []pet.Simulation{{Source: "sun"}, {Stacks: 1025}, {Photons: 59}, {Rate: math.NaN()}, {Rate: 1e-3}} {
		if err := pet.Simulate(t.Context(), t.TempDir(), s); !errors.Is(err, backends.ErrConfig) {
			t.Errorf("%+v: got %v", s, err)
		}
	}
}

func TestNilIsTheWholeCPU(t *testing.T) {
	chain, err := pet.New(nil, version1)
	must(t, err)
	r, err := chain.Run(t.Context(), bytes.NewReader(read(t, "testdata/v1/scan.hits")), pet.RunOptions{})
	must(t, err)
	if r.Settings.Threads != runtime.GOMAXPROCS(0) || r.Singles != 4 || r.Coincidences != 1 {
		t.Errorf("got %+v", r)
	}
}
