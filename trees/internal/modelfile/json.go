package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// jsonText decodes JSON as XGBoost writes it, with the bare NaN and Infinity that encoding/json refuses.
type jsonText struct {
	data      []byte
	at, depth int
}

func (j *jsonText) place() string {
	return fmt.Sprintf("line %d, byte %d", 1+bytes.Count(j.data[:j.at], []byte("\n")), j.at)
}

// peek passes over blanks, and returns the next byte, or 0 at the end.
func (j *jsonText) peek() byte {
	for ; j.at < len(j.data); j.at++ {
		if c := j.data[j.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (j *jsonText) want(what string) error {
	if j.at == len(j.data) {
		return errCutShort
	}
	return fmt.Errorf("want %s, got %q", what, j.data[j.at:min(j.at+12, len(j.data))])
}

func (j *jsonText) end() error {
	if j.peek(); j.at < len(j.data) {
		return errTrailing
	}
	return nil
}

func (j *jsonText) sequence(what string, opening, closing byte, item func() error) error {
	if j.peek() != opening {
		return j.want(what)
	}
	if j.depth++; j.depth > maxNesting {
		return errNesting
	}
	j.at++
	for first := true; j.peek() != closing; first = false {
		if !first {
			if j.peek() != ',' {
				return j.want("a comma or " + string(closing))
			}
			j.at++
		}
		if err := item(); err != nil {
			return err
		}
	}
	j.at++
	j.depth--
	return nil
}

func (j *jsonText) list(item func() error) error { return j.sequence("a list", '[', ']', item) }

func (j *jsonText) object(member func(string) error) error {
	return j.sequence("an object", '{', '}', func() error {
		key, err := j.text()
		if err != nil {
			return err
		}
		if j.peek() != ':' {
			return j.want("a colon")
		}
		j.at++
		return member(key)
	})
}

func (j *jsonText) text() (string, error) {
	if j.peek() != '"' {
		return "", j.want("a string")
	}
	escaped := false
	for i := j.at + 1; i < len(j.data); i++ {
		switch j.data[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			s := string(j.data[j.at+1 : i])
			if escaped {
				if err := json.Unmarshal(j.data[j.at:i+1], &s); err != nil {
					return "", err
				}
			}
			j.at = i + 1
			return s, nil
		}
	}
	return "", errCutShort
}

// inWord marks the bytes of numbers and of words such as true.
var inWord = func() (in [256]bool) {
	for c := range in {
		in[c] = c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '+' || c == '-' || c == '.'
	}
	return in
}()

// word returns the number or word that comes next, without taking it.
func (j *jsonText) word() []byte {
	j.peek()
	rest := j.data[j.at:]
	for i, c := range rest {
		if !inWord[c] {
			return rest[:i]
		}
	}
	// No model ends in a word, so this one is a fragment.
	j.at = len(j.data)
	return nil
}

func (j *jsonText) float() (float32, error) {
	word := j.word()
	x, err := strconv.ParseFloat(string(word), 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, j.want("a number")
	}
	j.at += len(word)
	return float32(x), nil
}

func (j *jsonText) integer() (int64, error) {
	word := j.word()
	x := 0
	switch string(word) {
	case "false":
	case "true":
		x = 1
	default:
		var err error
		if x, err = strconv.Atoi(string(word)); err != nil {
			return 0, j.want("a whole number")
		}
	}
	j.at += len(word)
	return int64(x), nil
}

func (j *jsonText) skip() error {
	switch j.peek() {
	case '{':
		return j.object(func(string) error { return j.skip() })
	case '[':
		return j.list(j.skip)
	case '"':
		_, err := j.text()
		return err
	}
	word := j.word()
	if len(word) == 0 {
		return j.want("a value")
	}
	j.at += len(word)
	return nil
}
