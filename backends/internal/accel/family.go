package accel

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/backends"
)

// A Device is one that can be opened.
type Device interface {
	Describe() backends.Info
	Open() (Driver, error)
}

// A Family is the devices of one backend.
type Family[D Device] struct {
	Name        string
	List        func() ([]D, error) // fails if there is no device
	Unavailable error               // is matched when List fails
}

// Devices describes the devices.
func (f Family[D]) Devices() ([]backends.Info, error) {
	devices, err := f.List()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", f.Unavailable, err)
	}
	infos := make([]backends.Info, len(devices))
	for i, d := range devices {
		infos[i] = d.Describe()
	}
	return infos, nil
}

// Open returns a backend for the device at that index of [Family.Devices].
func (f Family[D]) Open(index int) (backends.Backend, error) {
	devices, err := f.List()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", f.Unavailable, err)
	}
	if index < 0 || index >= len(devices) {
		return nil, fmt.Errorf("%s: there is no device %d: the last is %d", f.Name, index, len(devices)-1)
	}
	driver, err := devices[index].Open()
	if err != nil {
		return nil, fmt.Errorf("%s: opening %s: %w", f.Name, devices[index].Describe().Name, err)
	}
	return New(driver), nil
}
