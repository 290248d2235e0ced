// Slicegen writes the assembly of trees/internal/bitslice, whose steps work on bytes and bits and so lie
// outside the language of kernels. Each routine equals the Go function of its name in that package's
// steps.go.
//
// Usage:
//
//	go run -C tools ./slicegen
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	for name, text := range generate() {
		if err := os.WriteFile(filepath.Join("..", "trees", "internal", "bitslice", name), []byte(text), 0o666); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func generate() map[string]string {
	f := newFile()
	avx2, avx512 := &unit{f, "AVX2", 32}, &unit{f, "AVX512", 64}
	for _, u := range []*unit{avx2, avx512} {
		u.floor()
		u.flip()
		u.choose("choose", false)
		u.count()
		u.descend()
	}

	avx2.choose("chooseNested", true)
	avx2.fetch()
	avx2.transpose()
	for bits := 1; bits <= 6; bits++ {
		avx2.searchNarrow(bits)
	}
	avx2.refine()
	avx2.widen()
	for chunks := 1; chunks <= 6; chunks++ {
		avx2.addShuffled(chunks)
	}
	for _, leafBytes := range []int{4, 8} {
		avx2.addLoaded(leafBytes, 1)
		avx2.addLoaded(leafBytes, 2)
	}

	for bits := 1; bits <= 8; bits++ {
		avx512.searchWide(bits)
	}
	for chunks := 1; chunks <= 8; chunks++ {
		avx512.addPermuted(4, chunks)
	}
	for chunks := 1; chunks <= 4; chunks++ {
		avx512.addPermuted(8, chunks)
	}
	return map[string]string{"zz_steps_amd64.s": f.text.String() + f.data.String(), "zz_steps_amd64.go": f.decls.String()}
}
