package backends_test

import (
	"math"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

func eachWorkspace(t *testing.T, test func(t *testing.T, w *backends.Workspace)) {
	devicetest.EachBackend(t, func(t *testing.T, b backends.Backend) {
		w, err := backends.NewWorkspace(b)
		if err != nil {
			t.Fatal(err)
		}
		test(t, w)
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
}

// lengths make a workspace's buffers grow, shrink and serve no elements.
var lengths = []int{0, 3, 5000, 1, 0, 9001}

func TestScanAndReduceAgree(t *testing.T) {
	eachWorkspace(t, func(t *testing.T, w *backends.Workspace) {
		for _, n := range lengths {
			counts := slices.Repeat([]int32{3}, n)
			sums, err := w.Scan(counts)
			if err != nil || len(sums) != n+1 || sums[n] != int32(3*n) {
				t.Fatalf("scan of %d gave %d sums and error %v", n, len(sums), err)
			}
			if total, err := backends.Reduce(w, backends.Sum, counts); err != nil || total != sums[n] {
				t.Errorf("sum of %d is %d with error %v, want %d", n, total, err, sums[n])
			}
		}
		if least, err := backends.Reduce(w, backends.Min, []float32{}); err != nil || !math.IsInf(float64(least), 1) {
			t.Errorf("least of nothing is %v with error %v", least, err)
		}
		if greatest, err := backends.Reduce(w, backends.Max, []float64{-3, -2, -4}); err != nil || greatest != -2 {
			t.Errorf("greatest is %v with error %v, want -2", greatest, err)
		}
	})
}

func TestSortUsesEveryBitOfTheKeys(t *testing.T) {
	eachWorkspace(t, func(t *testing.T, w *backends.Workspace) {
		for _, n := range lengths {
			key := func(value int32) uint32 { return uint32(value) * 2654435761 }
			keys, values := make([]uint32, n), make([]int32, n)
			for i := range keys {
				keys[i], values[i] = key(int32(i)), int32(i)
			}
			if err := w.Sort(keys, values); err != nil {
				t.Fatal(err)
			}
			if !slices.IsSorted(keys) || !slices.EqualFunc(keys, values, func(k uint32, v int32) bool { return k == key(v) }) {
				t.Errorf("%d keys are out of order, or have lost their values", n)
			}
		}
	})
}

func TestCompactListsTheSetBits(t *testing.T) {
	eachWorkspace(t, func(t *testing.T, w *backends.Workspace) {
		for _, n := range lengths {
			var want []backends.Pair
			passed := make([]uint32, n)
			for i := range passed {
				passed[i] = uint32(i) * 2654435761
				for k := range int32(32) {
					if passed[i]>>k&1 != 0 {
						want = append(want, backends.Pair{Item: int32(i), Candidate: k})
					}
				}
			}
			if got, err := w.Compact(passed); err != nil || !slices.Equal(got, want) {
				t.Errorf("%d items gave %d pairs and error %v, want %d others", n, len(got), err, len(want))
			}
		}
	})
}

func TestMisuseIsAnError(t *testing.T) {
	eachWorkspace(t, func(t *testing.T, w *backends.Workspace) {
		if w.Sort([]uint32{1}, nil) == nil {
			t.Error("sorted keys that have no values")
		}
		if _, err := backends.Reduce(w, backends.Max+1, []int32{1}); err == nil {
			t.Error("ran a reduction that does not exist")
		}
		if _, err := w.Scan([]int32{1}); err != nil {
			t.Errorf("an earlier error outlived its call: %v", err)
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		_, scanErr := w.Scan([]int32{1})
		_, compactErr := w.Compact([]uint32{1})
		_, reduceErr := backends.Reduce(w, backends.Sum, []int32{1})
		if errs := []error{scanErr, compactErr, reduceErr, w.Sort([]uint32{1}, []int32{1})}; slices.Contains(errs, nil) {
			t.Errorf("a closed workspace gave the errors %v", errs)
		}
	})
}
