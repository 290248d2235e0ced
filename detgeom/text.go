package detgeom

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"unicode/utf16"
	"unicode/utf8"
)

// plainText undoes what editors do to a file: UTF-16, a byte order mark, lone carriage returns, spaces
// that do not break, and letters of a Windows code page. Those can stand only in comments and the
// name, and are read as Latin-1.
func plainText(text []byte) []byte {
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")):
		text = fromUTF16(text, binary.LittleEndian)
	case bytes.HasPrefix(text, []byte("\xfe\xff")):
		text = fromUTF16(text, binary.BigEndian)
	case !utf8.Valid(text):
		var wide []byte
		for _, c := range bytes.TrimPrefix(text, []byte("\uFEFF")) {
			wide = utf8.AppendRune(wide, rune(c))
		}
		text = wide
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	for _, change := range [][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}} {
		text = bytes.ReplaceAll(text, []byte(change[0]), []byte(change[1]))
	}
	return text
}

func fromUTF16(text []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(text[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// slips are the usual causes of a syntax error, by what its line looks like.
var slips = []struct {
	looks  *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^[^#\[{]*=\s*-?\d+,\d`), "write a decimal point, not a comma"},
	{regexp.MustCompile(`^[^#]*[“”„‘’]`), `write straight quotes: "`},
	{regexp.MustCompile(`^[^#]*[−–]`), "write a minus sign as a hyphen: -"},
	{regexp.MustCompile(`^[^#]*=\s*[-\d.]+\s*(mm|cm|m|um|µm|T|%)\s*(#|$)`), "write no unit: lengths are in mm, fields in tesla, and shares from 0 to 1"},
	{regexp.MustCompile("^```"), "remove this Markdown fence"},
	{regexp.MustCompile(`\x00`), "this is not text, or is UTF-16 without a byte order mark; save it as UTF-8"},
}

// adviceFor returns what to add to the message of a syntax error on a line, which counts from 1.
func adviceFor(text []byte, line int) string {
	for content := range bytes.Lines(text) {
		if line--; line > 0 {
			continue
		}
		for _, slip := range slips {
			if slip.looks.Match(bytes.TrimSpace(content)) {
				return "; " + slip.advice
			}
		}
		break
	}
	return ""
}
