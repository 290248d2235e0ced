package backends

import (
	"errors"
	"fmt"
)

// ErrConfig is matched by the error of a setting that is out of range or cannot act, in any of
// Sagitta's packages.
var ErrConfig = errors.New("bad setting")

// BadSetting returns an error that matches [ErrConfig].
func BadSetting(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrConfig, fmt.Errorf(format, args...))
}

// CheckRange refuses a setting that is NaN, or outside its bounds.
func CheckRange[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return BadSetting("%s is %v, and must be from %v to %v", name, value, low, high)
}
