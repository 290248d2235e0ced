//go:build !purego

package bitslice

import "github.com/sagitta-hep/sagitta/backends/device"

func stepsOf(level device.Level) *steps {
	if level < device.AVX2 {
		return portableSteps()
	}
	s := &steps{
		fetch: fetchAVX2, transpose: transposeAVX2, floor: floorAVX2, refine: refineAVX2, flip: flipAVX2,
		choose: chooseAVX2, chooseNested: chooseNestedAVX2, count: countAVX2, descend: descendAVX2, widen: widenAVX2,
		loaded: [2][2]adder{{add32Loaded8AVX2, add32Loaded16AVX2}, {add64Loaded8AVX2, add64Loaded16AVX2}},
	}
	if level == device.AVX2 {
		s.search = [9]searcher{1: search1AVX2, search2AVX2, search3AVX2, search4AVX2, search5AVX2, search6AVX2}
		s.shuffled = []adder{
			add32Shuffled1AVX2, add32Shuffled2AVX2, add32Shuffled3AVX2, add32Shuffled4AVX2,
			add32Shuffled5AVX2, add32Shuffled6AVX2,
		}
		return s
	}
	s.floor, s.flip, s.count, s.descend = floorAVX512, flipAVX512, countAVX512, descendAVX512
	s.choose, s.chooseNested = chooseAVX512, chooseAVX512
	s.search = [9]searcher{
		1: search1AVX512, search2AVX512, search3AVX512, search4AVX512,
		search5AVX512, search6AVX512, search7AVX512, search8AVX512,
	}
	s.permuted = [2][]adder{{
		add32Permuted1AVX512, add32Permuted2AVX512, add32Permuted3AVX512, add32Permuted4AVX512,
		add32Permuted5AVX512, add32Permuted6AVX512, add32Permuted7AVX512, add32Permuted8AVX512,
	}, {
		add64Permuted1AVX512, add64Permuted2AVX512, add64Permuted3AVX512, add64Permuted4AVX512,
	}}
	return s
}
