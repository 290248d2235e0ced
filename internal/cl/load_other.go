//go:build !((linux || darwin) && (amd64 || arm64) && !android)

package cl

import (
	"fmt"
	"runtime"
)

func load() error {
	return fmt.Errorf("this backend needs Linux or macOS on amd64 or arm64, not %s/%s", runtime.GOOS, runtime.GOARCH)
}

func invoke(uintptr, []uintptr) uintptr { panic("cl: call into a library that was not loaded") }
