package table

import (
	"bytes"
	"errors"
)

var (
	errOpenQuote  = errors.New("a quote is not closed")
	errAfterQuote = errors.New("text follows a closing quote")
)

// splitFields appends the line's fields to dst, without their quotes and surrounding blanks. A
// delimiter of ' ' stands for any run of blanks. Doubled quotes stay doubled: no number has any.
func splitFields(dst [][]byte, line []byte, delimiter byte) ([][]byte, error) {
	blanks := " \t"
	if delimiter == '\t' {
		blanks = " "
	}
	if delimiter == ' ' {
		line = bytes.TrimSpace(line)
	}
	for {
		line = bytes.TrimLeft(line, blanks)
		var field []byte
		quoted := len(line) > 0 && line[0] == '"'
		if quoted {
			end := closingQuote(line)
			if end < 0 {
				return dst, errOpenQuote
			}
			field, line = line[1:end], line[end+1:]
		}
		end := bytes.IndexByte(line, delimiter)
		if delimiter == ' ' {
			end = bytes.IndexAny(line, blanks)
		}
		if end < 0 {
			end = len(line)
		}
		if !quoted {
			field = line[:end]
		} else if len(bytes.TrimSpace(line[:end])) > 0 {
			return dst, errAfterQuote
		}
		dst = append(dst, bytes.TrimSpace(field))
		if end == len(line) {
			return dst, nil
		}
		line = line[end+1:]
	}
}

func closingQuote(quoted []byte) int {
	for i := 1; i < len(quoted); i++ {
		if quoted[i] == '"' {
			if i+1 == len(quoted) || quoted[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// trimEmpty drops the empty fields that end a row.
func trimEmpty(fields [][]byte) [][]byte {
	for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	return fields
}
