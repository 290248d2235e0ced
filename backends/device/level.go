package device

// A Level selects one of a kernel's forms. A machine that has a level has all those below it.
type Level uint8

// The levels.
const (
	Reference Level = iota // the kernels as written, for tests
	Generic
	AVX2
	AVX512
)

func (l Level) String() string {
	return [...]string{"reference", "generic", "avx2", "avx512"}[l]
}

// Form returns the kernel's highest form that is not above l, or nil if it has none.
func (l Level) Form(k *Kernel) Func {
	forms := [...]Func{k.Reference, k.Generic, k.AVX2, k.AVX512}
	for l > Reference && forms[l] == nil {
		l--
	}
	return forms[l]
}
