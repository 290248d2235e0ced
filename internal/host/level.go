package host

import (
	"bufio"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/sagitta-hep/sagitta/internal/device"
)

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

// form returns the kernel's highest form that is not above l, or nil if it has none.
func (l Level) form(k *device.Kernel) device.Func {
	forms := [...]device.Func{k.Reference, k.Generic, k.AVX2, k.AVX512}
	for l > Reference && forms[l] == nil {
		l--
	}
	return forms[l]
}

// processorName is the model's name where the system gives it, and otherwise the architecture's.
var processorName = sync.OnceValue(func() string {
	f, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return runtime.GOARCH
	}
	defer func() { _ = f.Close() }()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		if key, model, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(model)
		}
	}
	return runtime.GOARCH
})
