package table

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// Each of these completes a sentence that starts with the field's text.
var (
	errEmpty     = errors.New("is empty")
	errNotNumber = errors.New("is not a number")
	errNotFinite = errors.New("is not finite")
	errRange     = errors.New("is out of range")
	errNotWhole  = errors.New("is not a whole number")
	errNegative  = errors.New("is negative, which an id cannot be")
	errRounded   = errors.New("has lost digits; save whole numbers in full, not in scientific notation")
	errThousands = errors.New("has separators of thousands; save the file without them")
	errMarks     = errors.New("mixes points and commas with itself or with earlier numbers; " +
		"save the file with one decimal mark and no thousands separators")
)

// normalize appends field to dst with a point as its decimal mark and a hyphen as its minus sign.
func normalize(dst, field []byte, mark *byte) ([]byte, error) {
	if rest, ok := bytes.CutPrefix(field, []byte("\u2212")); ok {
		dst, field = append(dst, '-'), rest
	}
	// No number with an exponent has thousands, so its mark need not be the file's.
	if hasExponent(field) {
		mark = new(byte)
	}
	for _, b := range field {
		switch b {
		case '.', ',':
			if *mark != 0 && *mark != b {
				return nil, errMarks
			}
			*mark, b = b, '.'
		case '_', 'x', 'X': // Go's own spellings, which strconv would take
			return nil, errNotNumber
		}
		dst = append(dst, b)
	}
	return dst, nil
}

func hasExponent(field []byte) bool {
	return bytes.IndexByte(field, 'e') >= 0 || bytes.IndexByte(field, 'E') >= 0
}

func parseFloat(text []byte, bits int) (float64, error) {
	v, err := strconv.ParseFloat(string(text), bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil:
		return 0, errNotNumber
	case math.IsNaN(v) || math.IsInf(v, 0):
		return 0, errNotFinite
	}
	return v, nil
}

// parseWhole reads 12, 12.0 or 1.2e1 digit by digit, since a float64 holds only 53 bits of an id.
func parseWhole(text []byte) (v uint64, negative bool, err error) {
	if _, err := parseFloat(text, 64); err != nil {
		return 0, false, err
	}
	negative = text[0] == '-'
	text = bytes.TrimLeft(text, "+-")
	exponent := 0
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		e, err := strconv.ParseInt(string(text[i+1:]), 10, 16)
		if err != nil {
			return 0, false, errRange
		}
		text, exponent = text[:i], int(e)
	}
	whole, _, _ := bytes.Cut(text, []byte("."))
	places := len(whole) + exponent // digits still to come before the true decimal point
	for _, b := range text {
		if b == '.' {
			continue
		}
		d := uint64(b - '0')
		switch {
		case places <= 0 && d != 0:
			return 0, false, errNotWhole
		case places > 0 && v > (math.MaxUint64-d)/10:
			return 0, false, errRange
		case places > 0:
			v = v*10 + d
		}
		places--
	}
	// Zeros that the exponent supplies are real in R's 1e+05, and a guess in a spreadsheet's
	// 4.50367E+15. Spreadsheets start to round at twelve digits.
	for ; places > 0 && v != 0; places-- {
		if v >= 1e10 {
			return 0, false, errRounded
		}
		v *= 10
	}
	return v, negative, nil
}
