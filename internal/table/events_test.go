package table

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "t.csv")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// divided spells each event's number and x, or the error, by index and by groups.
func divided(t *testing.T, text string, mapping Mapping) (indexed, grouped string) {
	path := fileOf(t, text)
	open := func() *Sheet {
		s, err := Options{Columns: mapping, Warn: func(string) {}}.Open(path, "x")
		must(t, err)
		t.Cleanup(s.Close)
		return s
	}
	var x []float32
	column := Float32("x", &x)
	err := open().EachEvent(maxRows, []Column{column}, func(id uint64, _ *Rows) error {
		grouped += fmt.Sprintf("%d:%v", id, x)
		return nil
	})
	if err != nil {
		grouped = err.Error()
	}
	index, err := open().Index("x", maxRows)
	if err == nil && !index.Divided() {
		_, err = open().ReadOne(maxRows, column)
		indexed = fmt.Sprintf("0:%v", x)
	}
	for place, s := 0, open(); err == nil && index.Divided() && place < index.Len(); place++ {
		_, err = s.ReadEvent(index, place, maxRows, column)
		indexed += fmt.Sprintf("%d:%v", index.ID(place), x)
	}
	if err != nil {
		indexed = err.Error()
	}
	return indexed, grouped
}

func TestWhichColumnNumbersEvents(t *testing.T) {
	const rows, apart, merged = ",x\n7,1\n7,2\n3,3\n", "7:[1 2]3:[3]", "0:[1 2 3]"
	type test struct {
		text, want string
		mapping    Mapping
	}
	tests := []test{
		{text: "trigger" + rows, mapping: Mapping{"event_id": "trigger"}, want: apart},
		{text: "trigger" + rows, mapping: Mapping{"event_id": ""}, want: merged},
		{text: "frame" + rows, mapping: Mapping{"layer_id": "frame"}, want: merged},
		{text: "event" + rows, mapping: Mapping{"event_id": "evnt"}, want: "no column evnt"},
		{text: "trigger,x\n7,1\n7,2\n7,3\n", want: merged},
		{text: "entry,x\n0,1\n1,2\n2,3\n", want: merged},
		{text: ",event_time,x\n0,0.1,1\n1,0.2,2\n2,0.3,3\n", want: merged},
		{text: "entry,subentry,x\n0,0,1\n1,0,2\n2,0,3\n", want: "0:[1]1:[2]2:[3]"},
		{text: "entry,x\n0,1\n1,2\n0,3\n1,4\n", want: "column entry looks like an event's number"},
		{text: "event_name,x\nfirst,1\nfirst,2\nsecond,3\n", want: "t.csv:4: column event_name looks like"},
		{text: "trigger,event,x\n1,7,1\n2,7,2\n2,3,3\n", want: apart},
		{text: "run,event,x\n1,7,1\n1,7,2\n2,3,3\n", want: apart},
		{text: "run,event,x\n1,7,1\n2,7,2\n", want: "t.csv:3: column run changes within event 7 of column event; to tell them apart by both, give --columns event_id=run+event"},
		{text: "run,event,x\n1,7,1\n1,8,1\n2,7,2\n", want: "event_id=run+event"},
		{text: "run,event,x\n1,7,1\n2,7,2\n", mapping: Mapping{"event_id": "run+event"}, want: "10000000007:[1]20000000007:[2]"},
		{text: "run,event,x\n1,10000000000,1\n", mapping: Mapping{"event_id": "run+event"}, want: "too large to make one number"},
		{text: "entry,subentry,event,x\n0,0,7,1\n1,0,7,2\n", want: "column entry changes within event 7"},
	}
	for _, name := range []string{"event", "Event ID", "evtNum", "eventNumber", "ievt", "entry", "info.event_nr"} {
		tests = append(tests, test{text: name + rows, want: apart})
	}
	for _, name := range []string{"trigger", "TriggerNumber", "frame_id", "mcEvent", "nev", "run", "jentry"} {
		tests = append(tests, test{text: name + rows, want: "t.csv:4: column " + name + " looks like an event's number"})
	}
	for _, name := range []string{"module", "time_in_event", "keV", "index"} {
		tests = append(tests, test{text: name + rows, want: merged})
	}
	for _, c := range tests {
		indexed, grouped := divided(t, c.text, c.mapping)
		if !strings.Contains(indexed, c.want) || !strings.Contains(grouped, c.want) {
			t.Errorf("%q, %v: got %s and %s, want %s", c.text, c.mapping, indexed, grouped, c.want)
		}
	}
}

func TestAnUnknownEventColumnIsWatchedToTheEnd(t *testing.T) {
	var counting strings.Builder
	for row := range 2 * strideRows {
		fmt.Fprintf(&counting, "%d,1\n", row)
	}
	for text, refused := range map[string]bool{
		"trigger,x\n" + strings.Repeat("1,1\n", 2*strideRows) + "2,1\n": true,
		"entry,x\n" + counting.String():                                 false,
		"entry,x\n" + counting.String() + "99999,1\n99999,1\n":          true,
	} {
		indexed, grouped := divided(t, text, nil)
		if strings.Contains(indexed, "looks like") != refused || strings.Contains(grouped, "looks like") != refused {
			t.Errorf("%.20q: got %.80s and %.80s", text, indexed, grouped)
		}
	}
}

func TestGroupsGatherRowsAndKnowTheirLines(t *testing.T) {
	indexed, grouped := divided(t, "event,x\n7,1\n3,2\n\n7,3\n", nil)
	if !strings.Contains(indexed, "t.csv:5: column event: event 7 comes again after others") || grouped != "7:[1 3]3:[2]" {
		t.Errorf("got %s and %s", indexed, grouped)
	}
	s, err := Options{}.Open(fileOf(t, "event,x\n7,1\n3,2\n\n7,3\n"), "x")
	must(t, err)
	defer s.Close()
	g, err := s.Group(maxRows)
	must(t, err)
	if got := g.Read(g.Place(7)).Place(1); got != "line 5" {
		t.Errorf("got %s", got)
	}
}

func TestThousandsAreNotTakenForDecimals(t *testing.T) {
	const doubt = "could have decimals or thousands"
	for text, want := range map[string]string{
		"event,x\n1,12\n2,\"1,024\"\n":              `t.csv:3: column x: "1,024" ` + doubt,
		"event,x\n1,\"1,024\"\n1,\"2,048\"\n":       doubt,
		"event,x\n\"1,000\",12\n":                   doubt,
		"event\tx\n1\t12\n1\t-1,024\n":              doubt,
		"event;x\n1;12\n1;1.024\n":                  doubt,
		"event,x\n1,\"1,024\"\n2,\"0,125\"\n":       "1:[1.024]2:[0.125]",
		"event,x,y\n1,\"1,024\",\"1,5\"\n1,2,2\n":   "1:[1.024 2]",
		"event;x\n1;12\n1;1,024\n":                  "1:[12 1.024]",
		"event;x\n1;12.000\n1;1.024\n":              "1:[12 1.024]",
		"event,x\n1,12\n1,1.024\n":                  "1:[12 1.024]",
		"event;x\n1;1.5\n2;1,024\n":                 "mixes points and commas",
		"event,x,note\n1,12,\"1,024\"\n1,13,none\n": "1:[12 13]",
	} {
		if indexed, grouped := divided(t, text, nil); !strings.Contains(indexed, want) || !strings.Contains(grouped, want) {
			t.Errorf("%q: got %s and %s, want %s", text, indexed, grouped, want)
		}
	}
}

func TestALastLineWithNoEndIsWarnedOf(t *testing.T) {
	for text, line := range map[string]int{"x\n1\n\n2.2": 4, "x\r1\r2": 3, "x\n1\n": 0, "x\n1\n# end": 0, "x\n1\x1a": 0, "x": 0} {
		var got, want []string
		path := fileOf(t, text)
		s, err := Options{Warn: func(message string) { got = append(got, message) }}.Open(path, "x")
		must(t, err)
		_, err = s.Read(0, End, maxRows, Float32("x", new([]float32)))
		s.Close()
		must(t, err)
		if line > 0 {
			want = append(want, fmt.Sprintf("%s:%d: the last line has no line end, so the file may be cut short within it", path, line))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestOnlyROOTHasTrees(t *testing.T) {
	if _, err := Open(fileOf(t, "x\n"), "hits", []string{"x"}); err == nil || !strings.Contains(err.Error(), "only a ROOT file has trees") {
		t.Errorf("got %v", err)
	}
}
