package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readFeatures returns the columns as text, or the error. The first has the categories.
func readFeatures(t *testing.T, text string, names []string, n int, categories []string) string {
	path := filepath.Join(t.TempDir(), "t.csv")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	s, places, err := OpenFeatures(path, "", names, n)
	if err != nil {
		return err.Error()
	}
	defer s.Close()
	cells := make([][]float64, len(places))
	var columns []Column
	for i, place := range places {
		columns, categories = append(columns, s.Feature(place, categories, &cells[i])), nil
	}
	if _, err := s.Read(0, End, maxRows, columns...); err != nil {
		return err.Error()
	}
	return fmt.Sprint(cells)
}

func TestFeatures(t *testing.T) {
	for _, c := range []struct {
		text, names      string
		n                int
		categories, want string
	}{
		{text: "a,b,c\n1,2,x\n,NaN,x\n,,\n\nNA,-inf,x\nTrue,nan,x\n", n: 2, want: "[[1 NaN NaN NaN 1] [2 NaN NaN -Inf NaN]]"},
		{text: "Export\n\na b c;d e\n1,5;\n", n: 2, want: "[[1.5] [NaN]]"},
		{text: "# a b\n1 2\n", n: 2, want: "[[1] [2]]"},
		{text: "0,1\n5,6\n", n: 2, want: "[[5] [6]]"},
		{text: "a,a\n5,6\n", n: 2, want: "[[5] [6]]"},
		{text: "a\n1\n\"\"\n2\n\n", n: 1, want: "[[1 NaN 2]]"},
		{text: "a\n1\n\n2\n", n: 1, want: "t.csv:3: a blank line"},
		{text: "1.5,2\n5,6\n", n: 2, want: "t.csv:1: this line has numbers"},
		{text: "1.5,\n5,6\n", n: 2, want: "t.csv:2: this line has numbers"},
		{text: ",\n5,6\n", n: 2, want: "t.csv:2: this line has numbers"},
		{text: ",a,b\n0,5,6\n", n: 2, want: "t.csv:1: column 1 has no name"},
		{text: "a,b\n5,6\n", n: 3, want: `t.csv:1: no column number 3 in the header "a,b"`},
		{text: "a,b\n5,six\n", n: 2, want: `t.csv:2: column b: "six" is not a number`},
		{text: "a,b\n5\n", n: 2, want: "t.csv:2: the row ends after 1"},

		{text: "PT,pt,x y,Eta\n1,2,3,4\n", names: "eta|x_y|pt|PT", want: "[[4] [3] [2] [1]]"},
		{text: "X y,x y\n1,2\n", names: "x_y|X_y", want: "[[2] [1]]"},
		{text: "\"a\"\"b\"\n1\n", names: `a"b`, want: "[[1]]"},
		{text: "#hits,pt\n1,2\n", names: "pt|#hits", want: "[[2] [1]]"},
		{text: "#hits,hits\n1,2\n", names: "hits", want: "[[2]]"},
		{text: "# #hits pt\n1 2\n", names: "pt|#hits", want: "[[2] [1]]"},
		{text: "#hits,pt\n1,2\n", names: "hits", want: "[[1]]"},
		{text: "pt\n1\n", names: "PT|pt", want: "no column PT"},
		{text: "Pt\n1\n", names: "PT|pt", want: `column "Pt" could be "PT" or "pt"`},
		{text: "a,a\n1,2\n", names: "a", want: `"a" could be column 1 or 2`},

		{text: "a,b\n13,0\n11.0,0\n,0\nNA,0\nNaN,0\n\"x\"\"y\",0\n", n: 1, categories: `11|13|NA|x"y`, want: "[[1 0 NaN 2 NaN 3]]"},
		{text: "a\n12\n", n: 1, categories: "11|13", want: `t.csv:2: column a: "12" is none of the model's categories`},
		{text: "a\nMu\n", n: 1, categories: "mu", want: "is none of"},
		{text: "a\n1.0\n", n: 1, categories: "1|01", want: "could be two"},
	} {
		list := func(s string) []string {
			if s == "" {
				return nil
			}
			return strings.Split(s, "|")
		}
		if got := readFeatures(t, c.text, list(c.names), c.n, list(c.categories)); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s, want %s", c.text, got, c.want)
		}
	}
}
