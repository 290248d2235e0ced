//go:build !((linux || darwin) && (amd64 || arm64) && !android)

package dylib

import (
	"fmt"
	"runtime"
)

var errPlatform = fmt.Errorf("drivers are loaded only on Linux and macOS, on amd64 and arm64, not on %s/%s", runtime.GOOS, runtime.GOARCH)

// Open fails on this platform.
func Open(string) (Library, error) { return Library{}, errPlatform }

// Symbol fails on this platform.
func (Library) Symbol(string) (uintptr, error) { return 0, errPlatform }

// Call cannot be given an address on this platform.
func Call(uintptr, []uintptr) uintptr { panic(errPlatform) }

func register(any, uintptr) { panic(errPlatform) }
