// Package tomltext prepares TOML that people have typed and saved for the parser.
package tomltext

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// Plain undoes what editors do to a file: UTF-16, a byte order mark, lone carriage returns, spaces
// that do not break, and letters of a Windows code page. Those can stand only in comments and
// names, and are read as Latin-1.
func Plain(text []byte) []byte {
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
