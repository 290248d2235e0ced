package table

import (
	"bytes"
	"flag"
	"math"
	"strconv"
	"testing"
)

var stride = flag.Uint64("stride", 20011, "try every `N`th float32; 1 takes minutes")

func TestFloatsAreSpeltAsByStrconv(t *testing.T) {
	var got, want []byte
	try := func(v float32) {
		got, want = appendFloat32(got[:0], v), strconv.AppendFloat(want[:0], float64(v), 'g', -1, 32)
		if !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for encoding := uint64(0); encoding < 1<<32; encoding += *stride {
		try(math.Float32frombits(uint32(encoding)))
	}
	for power := -46; power <= 39; power++ {
		for _, digits := range []float64{1, 1.5, 2, 5, 1.25, 1.001, 9.99999} {
			v := float32(digits * math.Pow10(power))
			try(v)
			try(-math.Nextafter32(v, 0))
			try(math.Nextafter32(v, math.MaxFloat32))
		}
	}
	for power := -150; power < 128; power++ {
		try(float32(math.Ldexp(1, power)))
	}
}

func TestIDsAreSpeltAsByStrconv(t *testing.T) {
	try := func(v uint64) {
		if got, want := string(appendUint([]byte("x"), v)), "x"+strconv.FormatUint(v, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for v := range uint64(10_000) {
		try(v)
		try(v*10_000 + v)
	}
	for v := uint64(1); v < 1e19; v *= 10 {
		try(v - 1)
		try(v)
	}
}
