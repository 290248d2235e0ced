package detgeom

import (
	"bytes"
	"regexp"
)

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
