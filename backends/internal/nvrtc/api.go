package nvrtc

// api is the functions of nvrtc.h that this package calls. A test holds it against that header.
type api struct {
	Version              func(major, minor *int32) result                                                          `c:"nvrtcVersion"`
	GetErrorString       func(r result) string                                                                     `c:"nvrtcGetErrorString"`
	GetNumSupportedArchs func(n *int32) result                                                                     `c:"nvrtcGetNumSupportedArchs"`
	GetSupportedArchs    func(archs *int32) result                                                                 `c:"nvrtcGetSupportedArchs"`
	CreateProgram        func(p *program, source, name *byte, headers int32, contents, includeNames **byte) result `c:"nvrtcCreateProgram"`
	DestroyProgram       func(p *program) result                                                                   `c:"nvrtcDestroyProgram"`
	CompileProgram       func(p program, n int32, options **byte) result                                           `c:"nvrtcCompileProgram"`
	GetProgramLogSize    func(p program, size *uint64) result                                                      `c:"nvrtcGetProgramLogSize"`
	GetProgramLog        func(p program, log *byte) result                                                         `c:"nvrtcGetProgramLog"`
	GetCUBINSize         func(p program, size *uint64) result                                                      `c:"nvrtcGetCUBINSize"`
	GetCUBIN             func(p program, cubin *byte) result                                                       `c:"nvrtcGetCUBIN"`
	GetPTXSize           func(p program, size *uint64) result                                                      `c:"nvrtcGetPTXSize"`
	GetPTX               func(p program, ptx *byte) result                                                         `c:"nvrtcGetPTX"`
}

type (
	program uintptr
	result  uint32
)

const success result = 0 // NVRTC_SUCCESS
