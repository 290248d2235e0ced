package nvrtc

import (
	_ "embed"
	"errors"
	"fmt"

	"github.com/sagitta-hep/sagitta/backends/internal/dylib"
	"github.com/sagitta-hep/sagitta/backends/internal/signals"
)

//go:embed prelude.cu
var prelude string

// options ask for the arithmetic of IEEE 754, and so for the CPU's bits.
func options(arch int) []string {
	return []string{
		fmt.Sprint("--gpu-architecture=sm_", arch),
		"--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true",
		"--disable-warnings", "--ptxas-options=-v",
	}
}

// Output is what the compiler makes of one source.
type Output struct {
	Cubin []byte
	PTX   string
	Log   string // has each kernel's registers and spills
}

// Compile compiles source, behind the prelude that accel.Driver describes, for an architecture such as 90.
func (c *Compiler) Compile(source string, arch int) (out Output, err error) {
	var p program
	if err := c.check(c.api.CreateProgram(&p, dylib.CString(prelude+source), dylib.CString("kernels.cu"), 0, nil, nil)); err != nil {
		return out, err
	}
	defer func() { err = errors.Join(err, c.check(c.api.DestroyProgram(&p))) }()
	fetch := func(size func(program, *uint64) result, get func(program, *byte) result) []byte {
		var n uint64
		if err = errors.Join(err, c.check(size(p, &n))); n == 0 {
			return nil
		}
		buffer := make([]byte, n)
		err = errors.Join(err, c.check(get(p, &buffer[0])))
		return buffer
	}

	var list []*byte
	for _, option := range options(arch) {
		list = append(list, dylib.CString(option))
	}
	signals.Guard(func() { err = c.check(c.api.CompileProgram(p, int32(len(list)), &list[0])) })
	out.Log = dylib.GoString(fetch(c.api.GetProgramLogSize, c.api.GetProgramLog))
	if err != nil {
		return out, fmt.Errorf("%w\n%s", err, out.Log)
	}
	out.PTX = dylib.GoString(fetch(c.api.GetPTXSize, c.api.GetPTX))
	if out.Cubin = fetch(c.api.GetCUBINSize, c.api.GetCUBIN); err == nil && out.Cubin == nil {
		err = errors.New("NVRTC gave no cubin")
	}
	return out, err
}
