// Package cl drives OpenCL 1.2 through a library that is loaded at run time, without cgo.
package cl

import (
	"fmt"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/internal/dylib"
)

// Values from CL/cl.h and CL/cl_ext.h, under their names there without the prefix.
const (
	platformVersion = 0x0901
	platformName    = 0x0902

	deviceTypeGPU = 0x4
	deviceTypeAll = 0xFFFFFFFF

	deviceType              = 0x1000
	deviceMaxComputeUnits   = 0x1002
	deviceSingleFPConfig    = 0x101B
	deviceGlobalMemSize     = 0x101F
	deviceEndianLittle      = 0x1026
	deviceAvailable         = 0x1027
	deviceCompilerAvailable = 0x1028
	deviceName              = 0x102B
	deviceDoubleFPConfig    = 0x1032

	fpDenorm                     = 0x01
	fpInfNaN                     = 0x02
	fpRoundToNearest             = 0x04
	fpCorrectlyRoundedDivideSqrt = 0x80

	contextPlatform     = 0x1084
	memReadWrite        = 0x1
	programBuildLog     = 0x1183
	kernelWorkGroupSize = 0x11B0

	queueProfilingEnable  = 0x2
	profilingCommandStart = 0x1282
	profilingCommandEnd   = 0x1283
)

// A function is an entry point of the library.
type function struct {
	name    string
	address uintptr
}

// library lists every function that this package calls.
var library []*function

func declare(name string) *function {
	f := &function{name: name}
	library = append(library, f)
	return f
}

var (
	getPlatformIDs          = declare("clGetPlatformIDs")
	getPlatformInfo         = declare("clGetPlatformInfo")
	getDeviceIDs            = declare("clGetDeviceIDs")
	getDeviceInfo           = declare("clGetDeviceInfo")
	createContext           = declare("clCreateContext")
	releaseContext          = declare("clReleaseContext")
	createProgramWithSource = declare("clCreateProgramWithSource")
	buildProgram            = declare("clBuildProgram")
	getProgramBuildInfo     = declare("clGetProgramBuildInfo")
	releaseProgram          = declare("clReleaseProgram")
	createCommandQueue      = declare("clCreateCommandQueue")
	releaseCommandQueue     = declare("clReleaseCommandQueue")
	createBuffer            = declare("clCreateBuffer")
	releaseMemObject        = declare("clReleaseMemObject")
	createKernel            = declare("clCreateKernel")
	getKernelWorkGroupInfo  = declare("clGetKernelWorkGroupInfo")
	setKernelArg            = declare("clSetKernelArg")
	releaseKernel           = declare("clReleaseKernel")
	enqueueWriteBuffer      = declare("clEnqueueWriteBuffer")
	enqueueReadBuffer       = declare("clEnqueueReadBuffer")
	enqueueNDRangeKernel    = declare("clEnqueueNDRangeKernel")
	getEventProfilingInfo   = declare("clGetEventProfilingInfo")
	releaseEvent            = declare("clReleaseEvent")
	finish                  = declare("clFinish")
)

// call calls a function that returns a status.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	return f.check(status(dylib.Call(f.address, args)))
}

// create calls a function that returns a new object, and adds its last argument, errcode_ret.
//
//go:uintptrescapes
func (f *function) create(args ...uintptr) (uintptr, error) {
	code := new(status)
	object := f.callWith(args, uintptr(unsafe.Pointer(code)))
	return object, f.check(*code)
}

// query calls a function whose last arguments are a size, a value and the size wanted.
func (f *function) query(args ...uintptr) ([]byte, error) {
	size := new(uintptr)
	if err := f.check(status(f.callWith(args, 0, 0, uintptr(unsafe.Pointer(size))))); err != nil || *size == 0 {
		return nil, err
	}
	value := make([]byte, *size)
	return value, f.check(status(f.callWith(args, *size, uintptr(unsafe.Pointer(&value[0])), 0)))
}

// list calls a function whose last arguments are a length, a list of handles and the length wanted.
func (f *function) list(args ...uintptr) ([]uintptr, error) {
	n := new(uint32)
	if err := f.check(status(f.callWith(args, 0, 0, uintptr(unsafe.Pointer(n))))); err != nil || *n == 0 {
		return nil, err
	}
	handles := make([]uintptr, *n)
	return handles, f.check(status(f.callWith(args, uintptr(*n), uintptr(unsafe.Pointer(&handles[0])), 0)))
}

//go:uintptrescapes
func (f *function) callWith(first []uintptr, last ...uintptr) uintptr {
	return dylib.Call(f.address, append(first[:len(first):len(first)], last...))
}

func (f *function) check(code status) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, code)
}

// A status is a cl_int that reports a failure.
type status int32

const (
	deviceNotFound             status = -1
	memObjectAllocationFailure status = -4
	outOfHostMemory            status = -6
	invalidBufferSize          status = -61 // more than the device can allocate at once
	platformNotFoundKHR        status = -1001
)

var statusNames = map[status]string{
	-1:    "CL_DEVICE_NOT_FOUND",
	-2:    "CL_DEVICE_NOT_AVAILABLE",
	-3:    "CL_COMPILER_NOT_AVAILABLE",
	-4:    "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	-5:    "CL_OUT_OF_RESOURCES",
	-6:    "CL_OUT_OF_HOST_MEMORY",
	-11:   "CL_BUILD_PROGRAM_FAILURE",
	-30:   "CL_INVALID_VALUE",
	-36:   "CL_INVALID_COMMAND_QUEUE",
	-38:   "CL_INVALID_MEM_OBJECT",
	-43:   "CL_INVALID_BUILD_OPTIONS",
	-46:   "CL_INVALID_KERNEL_NAME",
	-49:   "CL_INVALID_ARG_INDEX",
	-50:   "CL_INVALID_ARG_VALUE",
	-51:   "CL_INVALID_ARG_SIZE",
	-52:   "CL_INVALID_KERNEL_ARGS",
	-54:   "CL_INVALID_WORK_GROUP_SIZE",
	-61:   "CL_INVALID_BUFFER_SIZE",
	-1001: "CL_PLATFORM_NOT_FOUND_KHR",
}

func (s status) Error() string {
	if name, ok := statusNames[s]; ok {
		return name
	}
	return fmt.Sprintf("OpenCL error %d", int32(s))
}

func (s status) Is(target error) bool {
	return target == device.ErrOutOfMemory &&
		(s == memObjectAllocationFailure || s == outOfHostMemory || s == invalidBufferSize)
}
