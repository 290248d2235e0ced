package cl

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestOnlyFullIEEEDevicesAreExact(t *testing.T) {
	const full = fpDenorm | fpInfNaN | fpRoundToNearest | fpCorrectlyRoundedDivideSqrt
	for config, want := range map[uint64]bool{
		full:                                 true,
		full &^ fpDenorm:                     false,
		full &^ fpCorrectlyRoundedDivideSqrt: false,
	} {
		if exact(config) != want {
			t.Errorf("capabilities %#x: exact is %t", config, !want)
		}
		asks := strings.Contains(Device{singleConfig: config}.buildOptions(), "-cl-fp32-correctly-rounded-divide-sqrt")
		if asks != (config&fpCorrectlyRoundedDivideSqrt != 0) {
			t.Errorf("capabilities %#x: asks for correct rounding: %t", config, asks)
		}
	}
}

func TestGPUsAreSeenInDev(t *testing.T) {
	for node, want := range map[string]bool{"null": false, "dri/card0": false, "dri/renderD128": true, "nvidia3": true} {
		if hasGPUNode(fstest.MapFS{node: {}}) != want {
			t.Errorf("with only /dev/%s, a GPU is seen: %t", node, !want)
		}
	}
}
