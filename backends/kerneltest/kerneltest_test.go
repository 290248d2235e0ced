//go:build unix

package kerneltest

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

type column struct{ X []float32 }

// A recorder keeps the failures that a test expects.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

// storing returns a form that stores x at an index, unchecked, and claims so many rows.
func storing(x float64, index, rows int) Form {
	return Form{"form", func(args unsafe.Pointer, _ []device.Range, _ unsafe.Pointer) int {
		*(*float32)(unsafe.Add(unsafe.Pointer(&(*column)(args).X[0]), 4*index)) = float32(x)
		return rows
	}}
}

func TestCompareFindsWhatIsWrong(t *testing.T) {
	for name, c := range map[string]struct {
		trusted, other Form
		want           string
	}{
		"the same":         {storing(1, 2, 1), storing(1, 2, 1), ""},
		"another NaN":      {storing(math.NaN(), 2, 1), storing(-math.NaN(), 2, 1), ""},
		"a signed zero":    {storing(0, 2, 1), storing(math.Copysign(0, -1), 2, 1), ".Args.X[2] is -0, want 0"},
		"a missing row":    {storing(1, 2, 1), storing(1, 2, 0), ".Rows has 0 rows, want 1"},
		"past the end":     {storing(0, 2, 1), storing(0, 3, 1), "panic"},
		"before the start": {storing(0, 2, 1), storing(0, -1, 1), "panic"},
	} {
		r := &recorder{TB: t}
		Case[column, int32]{Args: column{make([]float32, 3)}, Items: make([]device.Range, 3)}.Compare(r, []Form{c.trusted, c.other})
		if !strings.Contains(r.failures, c.want) || c.want == "" && r.failures != "" {
			t.Errorf("%s: got %q, want %q", name, r.failures, c.want)
		}
	}
}
