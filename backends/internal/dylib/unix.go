//go:build (linux || darwin) && (amd64 || arm64) && !android

package dylib

import "github.com/ebitengine/purego"

// Open loads a library. The system searches for a name that has no slash.
func Open(name string) (Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library{handle}, err
}

// Symbol returns the address of a function.
func (l Library) Symbol(name string) (uintptr, error) { return purego.Dlsym(l.handle, name) }

// Call calls a function whose arguments and result are integers or pointers. It is several times
// faster than a function set by [Library.Bind], but nothing checks its arguments.
func Call(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

func register(function any, address uintptr) { purego.RegisterFunc(function, address) }
