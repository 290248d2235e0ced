package modelfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A decoder reads the values of JSON or UBJSON in one pass, and keeps none. Each method takes the
// next value, and fails if that is of another type.
type decoder interface {
	// object calls member for each key, and that must take the key's value.
	object(member func(key string) error) error
	// list calls item for each value, which that must take.
	list(item func() error) error
	text() (string, error)
	// float rounds once, to float32. NaN and the infinities are numbers.
	float() (float32, error)
	// integer takes true and false for 1 and 0.
	integer() (int64, error)
	skip() error
	// end fails if anything follows.
	end() error
	// place says where the decoder stands.
	place() string
}

var (
	errCutShort = errors.New("the file ends too soon")
	errNesting  = fmt.Errorf("lists and objects are nested deeper than the limit of %d", maxNesting)
	errTrailing = errors.New("more follows the end of the model")
)

// A pathError names the keys and indices that lead to a value.
type pathError struct {
	path string
	err  error
}

func (e *pathError) Error() string { return e.path + ": " + e.err.Error() }

// within puts a key, or an index in brackets, before the path of err. It passes nil on.
func within(step string, err error) error {
	if err == nil {
		return nil
	}
	inner, ok := errors.AsType[*pathError](err)
	if !ok {
		return &pathError{step, err}
	}
	if inner.path[0] != '[' {
		step += "."
	}
	return &pathError{step + inner.path, inner.err}
}

// fields says how to take the value of each key of an object.
type fields map[string]func() error

// readObject takes an object, and passes over keys that are not among the fields.
func readObject(d decoder, known fields) error {
	seen := make(map[string]bool, len(known))
	return d.object(func(key string) error {
		take, ok := known[key]
		if !ok {
			return within(quote(key), d.skip())
		}
		if seen[key] {
			return fmt.Errorf("the key %q comes twice", key)
		}
		seen[key] = true
		return within(key, take())
	})
}

func objectOf(d decoder, known fields) func() error {
	return func() error { return readObject(d, known) }
}

// listInto returns a function that takes a list, and leaves it in dst, whose room it reuses.
func listInto[T any](d decoder, dst *[]T, limit int, item func() (T, error)) func() error {
	return func() error {
		*dst = (*dst)[:0]
		return d.list(func() error {
			if len(*dst) == limit {
				return fmt.Errorf("is longer than the limit of %d", limit)
			}
			x, err := item()
			if err != nil {
				return within(fmt.Sprintf("[%d]", len(*dst)), err)
			}
			*dst = append(*dst, x)
			return nil
		})
	}
}

func floatsInto(d decoder, dst *[]float32) func() error { return listInto(d, dst, maxNodes, d.float) }

func intsInto(d decoder, dst *[]int32) func() error {
	return listInto(d, dst, maxNodes, func() (int32, error) {
		x, err := d.integer()
		if err == nil && (x < math.MinInt32 || x > math.MaxUint32) {
			err = fmt.Errorf("%d is out of range", x)
		}
		// XGBoost writes some indices as unsigned, with all bits set for a pruned node.
		return int32(min(x, math.MaxInt32)), err
	})
}

func textInto(d decoder, dst *string) func() error {
	return func() (err error) {
		*dst, err = d.text()
		return err
	}
}

// countInto takes a count that is written as a string, as XGBoost's parameters are.
func countInto(d decoder, dst *int, limit int) func() error {
	return func() error {
		s, err := d.text()
		if err == nil {
			*dst, err = parseCount(s, 0, limit)
		}
		return err
	}
}

func parseCount(s string, least, most int) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%s is not a whole number from %d to %d", quote(s), least, most)
	}
	return n, nil
}

// quote makes a piece of a file fit for a message.
func quote(s string) string {
	const most = 40
	if len(s) > most {
		return strconv.Quote(s[:most]) + "..."
	}
	return strconv.Quote(s)
}
