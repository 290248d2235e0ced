package petsim

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

func checkNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.4g, want %.4g within %.2g", what, got, want, tolerance)
	}
}

func TestTransport(t *testing.T) {
	const n = 50_000
	rng := rand.New(rand.NewPCG(1, 2))
	var interacted, edge float64
	for range n {
		deposits := transport(rng, headOn(0, 15.5, 15.5).photon, nil)
		if len(deposits) == 0 {
			continue
		}
		interacted++
		var sum float64
		for _, d := range deposits {
			sum += d.energy
		}
		if first := deposits[0]; first.x != 15 || first.y != 15 || sum > 511.001 {
			t.Fatalf("got %v", deposits)
		}
		if len(deposits) == 1 && sum < 510 {
			edge = max(edge, sum)
		}
	}
	checkNear(t, "the share that interacts", interacted/n, 1-math.Exp(-0.082*12), 0.007)
	checkNear(t, "Compton's edge", edge, 511*2.0/3, 0.5)

	// Klein and Nishina's mean energy at 511 keV is 0.655 of the photon's, and their total 0.431 of Thomson's.
	var mean float64
	for range n {
		left, _ := kleinNishina(rng, 511)
		mean += left / 511 / n
	}
	checkNear(t, "the scattered share of energy", mean, 0.655, 0.003)
	checkNear(t, "the cross section", crossSection(1)/crossSection(1e-3), 0.431, 0.002)

	from := [3]float64{0.6, 0, 0.8}
	to := turn(from, 0.3, 1)
	checkNear(t, "a turn's cosine", from[0]*to[0]+from[2]*to[2], 0.3, 1e-12)
	checkNear(t, "a direction's length", to[0]*to[0]+to[1]*to[1]+to[2]*to[2], 1, 1e-12)
}

func TestFiredCellsAreBinomial(t *testing.T) {
	const n, cells = 40_000, 2800
	rng := rand.New(rand.NewPCG(1, 2))
	for _, photons := range []float64{0.3, 3.9, 4, 40, 1200} {
		var sum, squares float64
		for range n {
			k := float64(fired(rng, photons, cells))
			sum, squares = sum+k, squares+k*k
		}
		p := 1 - math.Exp(-photons/cells)
		variance := cells * p * (1 - p)
		checkNear(t, "the mean", sum/n, cells*p, 4*math.Sqrt(variance/n))
		checkNear(t, "the variance", squares/n-sum*sum/n/n, variance, 0.05*variance)
	}
}

func TestPhotonsOfADecayAreBackToBack(t *testing.T) {
	rng, g, pairs := rand.New(rand.NewPCG(1, 2)), newGantry(60), 0
	place := func(a arrival) (at, along [3]float64) {
		n, x := g.normals[a.stack%20], a.at[0]-15
		return [3]float64{105*n[0] - x*n[1], 105*n[1] + x*n[0], float64(a.stack/20)*ringPitch + a.at[1]},
			[3]float64{a.along[2]*n[0] - a.along[0]*n[1], a.along[2]*n[1] + a.along[0]*n[0], a.along[1]}
	}
	for range 1000 {
		if both := g.annihilate(rng, nil); len(both) == 2 {
			pairs++
			a, along := place(both[0])
			b, _ := place(both[1])
			for i := range a {
				checkNear(t, "the line between the faces", a[i]-b[i], along[i]*(both[0].flight+both[1].flight)/psPerMM, 1e-9)
			}
		}
	}
	if pairs < 100 {
		t.Errorf("only %d decays of 1000 reach two stacks", pairs)
	}
}

func TestSeedsDecideTheRun(t *testing.T) {
	write := func(seed, scannerSeed uint64) (hits, truth string) {
		var h, p bytes.Buffer
		run := New(Config{Source: Scan, Stacks: 23, Photons: 500, Rate: 1e5, Seed: seed, ScannerSeed: scannerSeed})
		if err := run.Write(t.Context(), petfile.NewWriter(&h, petfile.Hits), petfile.NewWriter(&p, petfile.Singles)); err != nil {
			t.Fatal(err)
		}
		return h.String(), p.String()
	}
	hits, truth := write(1, 1)
	sameHits, sameTruth := write(1, 1)
	_, otherDecays := write(2, 1)
	otherScanner, _ := write(1, 2)
	if hits != sameHits || truth != sameTruth || truth == otherDecays || hits == otherScanner {
		t.Error("a run does not follow from its two seeds")
	}
}
