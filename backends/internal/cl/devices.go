package cl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/internal/dylib"
	"github.com/sagitta-hep/sagitta/backends/internal/signals"
)

const driverAdvice = "your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU"

// A Device is one that can be opened.
type Device struct {
	backends.Info
	platform, id uintptr
	singleConfig uint64
}

// Describe returns the device's Info.
func (d Device) Describe() backends.Info { return d.Info }

// Devices lists the usable devices, GPUs first. If there are none, the error says why.
// The loader reads its list of drivers once, so the answer never changes.
var Devices = sync.OnceValues(func() (devices []Device, err error) {
	signals.Guard(func() {
		if err = load(); err == nil {
			devices, err = enumerate()
		}
	})
	return devices, err
})

// enumerate passes over a broken driver as long as another one works.
func enumerate() ([]Device, error) {
	platforms, err := getPlatformIDs.list()
	if err != nil && !errors.Is(err, platformNotFoundKHR) {
		return nil, err
	}
	var gpus, others []Device
	var problems error
	for _, platform := range platforms {
		ids, err := getDeviceIDs.list(platform, deviceTypeAll)
		if err != nil {
			if !errors.Is(err, deviceNotFound) {
				problems = errors.Join(problems, err)
			}
			continue
		}
		for _, id := range ids {
			switch d, err := describe(platform, id); {
			case err != nil:
				problems = errors.Join(problems, err)
			case d.GPU:
				gpus = append(gpus, d)
			default:
				others = append(others, d)
			}
		}
	}
	devices := slices.Concat(gpus, others)
	if len(devices) == 0 {
		return nil, errors.Join(errors.New("no installed driver offers a device; install "+driverAdvice), problems)
	}
	for i := range devices {
		devices[i].Index = i
	}
	return devices, nil
}

func describe(platform, id uintptr) (Device, error) {
	var failure error
	ask := func(f *function, object, what uintptr) []byte {
		value, err := f.query(object, what)
		failure = errors.Join(failure, err)
		return value
	}
	property := func(what uintptr) uint64 { return number(ask(getDeviceInfo, id, what)) }

	d := Device{platform: platform, id: id, singleConfig: property(deviceSingleFPConfig)}
	d.Info = backends.Info{
		Backend:  "opencl",
		Name:     dylib.GoString(ask(getDeviceInfo, id, deviceName)),
		Platform: dylib.GoString(ask(getPlatformInfo, platform, platformName)) + ", " + shortVersion(dylib.GoString(ask(getPlatformInfo, platform, platformVersion))),
		Threads:  max(int(property(deviceMaxComputeUnits)), 1),
		Memory:   int64(property(deviceGlobalMemSize)),
		GPU:      property(deviceType)&deviceTypeGPU != 0,
		Exact:    exact(d.singleConfig),
	}
	// Some drivers refuse the question where they have no doubles. Those that have them must round
	// them correctly and keep their denormals.
	double, err := getDeviceInfo.query(id, deviceDoubleFPConfig)
	d.Float64 = err == nil && number(double) != 0

	usable := property(deviceAvailable) != 0 && property(deviceCompilerAvailable) != 0 && property(deviceEndianLittle) != 0
	if failure == nil && !usable {
		failure = fmt.Errorf("%s is unavailable, is big-endian or has no compiler", d.Name)
	}
	return d, failure
}

// exact reports whether single precision with these capabilities is that of IEEE 754.
func exact(config uint64) bool {
	const needed = fpDenorm | fpInfNaN | fpRoundToNearest | fpCorrectlyRoundedDivideSqrt
	return config&needed == needed
}

// shortVersion drops the build options that some drivers list after two spaces.
func shortVersion(version string) string {
	version, _, _ = strings.Cut(version, "  ")
	return version
}

func number(value []byte) uint64 {
	var wide [8]byte
	copy(wide[:], value)
	return binary.LittleEndian.Uint64(wide[:])
}
