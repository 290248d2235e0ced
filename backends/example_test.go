package backends_test

import (
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
)

// open returns a workspace on the CPU. With opencl.Open(0) the results are the same.
func open() (w *backends.Workspace, closeAll func()) {
	b, err := cpu.New(cpu.Config{})
	check(err)
	w, err = backends.NewWorkspace(b)
	check(err)
	return w, func() { check(b.Close()) } // a backend closes its workspaces
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleWorkspace_Scan() {
	w, closeAll := open()
	defer closeAll()

	hitsInCell := []int32{3, 0, 2, 4}
	firstHit, err := w.Scan(hitsInCell)
	check(err)
	fmt.Println(firstHit)
	// Output: [0 3 3 5 9]
}

func ExampleWorkspace_Sort() {
	w, closeAll := open()
	defer closeAll()

	cells, hits := []uint32{7, 2, 7, 0}, []int32{0, 1, 2, 3}
	check(w.Sort(cells, hits))
	fmt.Println(cells, hits)
	// Output: [0 2 7 7] [3 1 0 2]
}

func ExampleWorkspace_Compact() {
	w, closeAll := open()
	defer closeAll()

	// Candidates 0 and 2 of item 0 passed, none of item 1, and candidate 1 of item 2.
	pairs, err := w.Compact([]uint32{0b101, 0, 0b10})
	check(err)
	fmt.Println(pairs)
	// Output: [{0 0} {0 2} {2 1}]
}

func ExampleReduce() {
	w, closeAll := open()
	defer closeAll()

	chi2, err := backends.Reduce(w, backends.Sum, []float64{1.5, 0.25, 2})
	check(err)
	fmt.Println(chi2)
	// Output: 3.75
}
