//go:build !amd64 || purego

package bitslice

import "github.com/sagitta-hep/sagitta/internal/host"

func stepsOf(host.Level) *steps { return portableSteps() }
