package modelfile

import (
	"encoding/binary"
	"fmt"
	"math"
)

// ubjson decodes Universal Binary JSON, draft 12.
type ubjson struct {
	data      []byte
	at, depth int
	// implied is the type of the values of a typed list, which have no marker of their own.
	implied byte
}

// widths gives the bytes that a number of each type takes.
var widths = [256]int{'i': 1, 'U': 1, 'I': 2, 'u': 2, 'l': 4, 'm': 4, 'L': 8, 'M': 8, 'd': 4, 'D': 8}

func (u *ubjson) place() string { return fmt.Sprintf("byte %d", u.at) }

func (u *ubjson) end() error {
	if u.at < len(u.data) {
		return errTrailing
	}
	return nil
}

func (u *ubjson) take(n int) ([]byte, error) {
	if n > len(u.data)-u.at {
		return nil, errCutShort
	}
	u.at += n
	return u.data[u.at-n : u.at], nil
}

// accept takes the next byte if it is c.
func (u *ubjson) accept(c byte) bool {
	if u.at == len(u.data) || u.data[u.at] != c {
		return false
	}
	u.at++
	return true
}

// marker takes the type of the next value, which is 0 at the end of the data.
func (u *ubjson) marker() byte {
	if u.implied != 0 || u.at == len(u.data) {
		return u.implied
	}
	u.at++
	return u.data[u.at-1]
}

func (u *ubjson) want(what string, got byte) error {
	if got == 0 && u.at == len(u.data) {
		return errCutShort
	}
	return fmt.Errorf("want %s, got the type %q", what, got)
}

// length takes the length of a string or a container, each of whose parts takes a byte at least.
func (u *ubjson) length() (int, error) {
	n, err := u.integer()
	switch {
	case err != nil:
		return 0, err
	case n < 0:
		return 0, fmt.Errorf("a length is %d", n)
	case n > int64(len(u.data)-u.at):
		return 0, fmt.Errorf("%w for a length of %d", errCutShort, n)
	}
	return int(n), nil
}

// sequence takes what follows the opening of a list or an object.
func (u *ubjson) sequence(closing byte, item func() error) (err error) {
	if u.depth++; u.depth > maxNesting {
		return errNesting
	}
	var implied byte
	if closing == ']' && u.accept('$') {
		if implied = u.marker(); widths[implied] == 0 {
			return u.want("a list of numbers", implied)
		}
		if got := u.marker(); got != '#' {
			return u.want("a count", got)
		}
	}
	if implied != 0 || u.accept('#') {
		var n int
		n, err = u.length()
		u.implied = implied
		for ; n > 0 && err == nil; n-- {
			err = item()
		}
		u.implied = 0
	} else {
		for err == nil && !u.accept(closing) {
			err = item()
		}
	}
	u.depth--
	return err
}

func (u *ubjson) list(item func() error) error {
	if got := u.marker(); got != '[' {
		return u.want("a list", got)
	}
	return u.sequence(']', item)
}

func (u *ubjson) object(member func(string) error) error {
	if got := u.marker(); got != '{' {
		return u.want("an object", got)
	}
	return u.members(member)
}

func (u *ubjson) members(member func(string) error) error {
	return u.sequence('}', func() error {
		key, err := u.bareText()
		if err != nil {
			return err
		}
		return member(key)
	})
}

func (u *ubjson) bareText() (string, error) {
	n, err := u.length()
	if err != nil {
		return "", err
	}
	b, err := u.take(n)
	return string(b), err
}

func (u *ubjson) text() (string, error) {
	if got := u.marker(); got != 'S' {
		return "", u.want("a string", got)
	}
	return u.bareText()
}

// bits takes the bytes of a number, big-endian.
func (u *ubjson) bits(what string, marker byte) (uint64, error) {
	if widths[marker] == 0 {
		return 0, u.want(what, marker)
	}
	b, err := u.take(widths[marker])
	var whole [8]byte
	copy(whole[8-len(b):], b)
	return binary.BigEndian.Uint64(whole[:]), err
}

func signed(marker byte, bits uint64) int64 {
	switch marker {
	case 'i':
		return int64(int8(bits))
	case 'I':
		return int64(int16(bits))
	case 'l':
		return int64(int32(bits))
	case 'M':
		return int64(min(bits, math.MaxInt64))
	}
	return int64(bits)
}

func (u *ubjson) integer() (int64, error) {
	marker := u.marker()
	switch marker {
	case 'F':
		return 0, nil
	case 'T':
		return 1, nil
	case 'd', 'D':
		return 0, u.want("a whole number", marker)
	}
	bits, err := u.bits("a number", marker)
	return signed(marker, bits), err
}

func (u *ubjson) float() (float32, error) {
	marker := u.marker()
	bits, err := u.bits("a number", marker)
	switch marker {
	case 'd':
		return math.Float32frombits(uint32(bits)), err
	case 'D':
		return float32(math.Float64frombits(bits)), err
	}
	return float32(signed(marker, bits)), err
}

func (u *ubjson) skip() (err error) {
	switch marker := u.marker(); marker {
	case 'Z', 'T', 'F':
	case '{':
		err = u.members(func(string) error { return u.skip() })
	case '[':
		err = u.sequence(']', u.skip)
	case 'S':
		_, err = u.bareText()
	case 'C':
		_, err = u.take(1)
	default:
		_, err = u.bits("a value", marker)
	}
	return err
}
