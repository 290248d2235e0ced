package cl

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/internal/accel"
	"github.com/sagitta-hep/sagitta/backends/internal/dylib"
)

// A stream is an in-order command queue. It has kernel objects of its own, because setting their
// arguments is the one thing in OpenCL that two threads may not do at once.
type stream struct {
	context *context
	queue   uintptr
	kernels []uintptr

	timing bool
	events []uintptr // one for each command since StartTimers
}

func (s *stream) Alloc(bytes int) (accel.Memory, error) {
	m, err := createBuffer.create(s.context.handle, memReadWrite, uintptr(bytes), 0)
	if err != nil {
		return 0, fmt.Errorf("%d bytes: %w", bytes, err)
	}
	return accel.Memory(m), nil
}

func (s *stream) Free(m accel.Memory) error { return releaseMemObject.call(uintptr(m)) }

func (s *stream) Upload(dst accel.Memory, src []byte) error {
	return s.transfer(enqueueWriteBuffer, dst, src)
}

func (s *stream) Download(dst []byte, src accel.Memory) error {
	return s.transfer(enqueueReadBuffer, src, dst)
}

func (s *stream) transfer(f *function, m accel.Memory, host []byte) error {
	const blocking, offset = 0, 0
	return f.call(s.queue, uintptr(m), blocking, offset, uintptr(len(host)), uintptr(unsafe.Pointer(&host[0])),
		0, 0, uintptr(unsafe.Pointer(s.nextEvent())))
}

func (s *stream) Entry(p accel.Program, name string) (accel.Entry, error) {
	kernel, err := createKernel.create(uintptr(p), uintptr(unsafe.Pointer(dylib.CString(name))))
	if err != nil {
		return accel.Entry{}, err
	}
	s.kernels = append(s.kernels, kernel)
	lanes, err := getKernelWorkGroupInfo.query(kernel, s.context.device.id, kernelWorkGroupSize)
	return accel.Entry{Name: name, Handle: kernel, MaxLanes: max(int(number(lanes)), 1)}, err
}

func (s *stream) Launch(e accel.Entry, groups, lanes int, args []accel.Arg) error {
	for i := range args {
		if err := setKernelArg.call(e.Handle, uintptr(i), uintptr(args[i].Size), uintptr(unsafe.Pointer(&args[i].Bits))); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	global, local := uintptr(groups*lanes), uintptr(lanes)
	return enqueueNDRangeKernel.call(s.queue, e.Handle, 1, 0,
		uintptr(unsafe.Pointer(&global)), uintptr(unsafe.Pointer(&local)), 0, 0, uintptr(unsafe.Pointer(s.nextEvent())))
}

func (s *stream) Wait() error { return finish.call(s.queue) }

func (s *stream) Close() (err error) {
	for _, kernel := range s.kernels {
		err = errors.Join(err, releaseKernel.call(kernel))
	}
	return errors.Join(err, s.releaseEvents(), releaseCommandQueue.call(s.queue))
}
