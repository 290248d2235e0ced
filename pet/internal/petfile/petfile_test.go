package petfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// The samples were written in Python, from the documentation and without this package.
const samples = "../../testdata/v1/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile(samples + name)
	must(t, err)
	return data
}

func readAll(data []byte, kind Kind) (records [][]byte, err error) {
	in, err := NewReader(bytes.NewReader(data), "f", kind)
	for err == nil {
		var frame []byte
		frame, err = in.Next()
		records = slices.AppendSeq(records, slices.Chunk(slices.Clone(frame), RecordSize))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, err
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func TestVersion1Hits(t *testing.T) {
	records, err := readAll(sample(t, "scan.hits"), Hits)
	must(t, err)
	h := GetHit(records[2])
	if len(records) != 5 || h != NewHit(1_002_500, 1, 15, [4]int{0, 0, 0, 400}) || h.Stack() != 1 || h.Die() != 15 || h.Count(3) != 400 {
		t.Errorf("got %d hits, and %+v", len(records), h)
	}
}

func TestVersion1Singles(t *testing.T) {
	records, err := readAll(sample(t, "coincidences.bin"), Coincidences)
	must(t, err)
	if got := GetSingle(records[1]); len(records) != 2 || got != (Single{1_000_500, 511, 1, 29, 29}) {
		t.Errorf("got %d singles, and %+v", len(records), got)
	}
}

func TestEveryDamageIsFound(t *testing.T) {
	whole := sample(t, "scan.hits")
	for i := range whole {
		_, err := readAll(whole[:i], Hits)
		checkError(t, err, "truncated")
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[i] ^= 1 << bit
			_, err := readAll(flipped, Hits)
			checkError(t, err, "f: ")
		}
	}
	changed := func(at int, b byte) []byte { return slices.Concat(whole[:at], []byte{b}, whole[at+1:]) }
	for want, data := range map[string][]byte{
		"f: byte 16: the frame is corrupt":                    changed(30, 9),
		"f: byte 16: a frame claims":                          changed(19, 1),
		"format version 2":                                    changed(12, 2),
		"holds singles, not hits":                             sample(t, "singles.bin"),
		`not a file of PET hits: it starts with "a,b"`:        []byte("a,b"),
		"f: byte 128: there is data after the end mark":       slices.Concat(whole, whole),
		"the end mark counts 5 records, but the frames hold ": slices.Concat(whole[:16], whole[72:]),
	} {
		_, err := readAll(data, Hits)
		checkError(t, err, want)
	}
}

func TestSinglesAreFramedAlike(t *testing.T) {
	singles := make([]Single, 2*singlesFrame+2)
	for i := range singles {
		singles[i].Time = int64(i)
	}
	write := func(piece int) []byte {
		var file bytes.Buffer
		w := NewWriter(&file, Singles)
		for part := range slices.Chunk(singles, piece) {
			must(t, w.Singles(part))
		}
		must(t, w.End())
		return file.Bytes()
	}
	records, err := readAll(write(7), Singles)
	must(t, err)
	if len(records) != len(singles) || !bytes.Equal(write(7), write(len(singles))) {
		t.Errorf("got %d singles, or files that differ", len(records))
	}
}

func TestVersion1Tables(t *testing.T) {
	corrections, err := ReadCorrections(samples + "corrections.csv")
	must(t, err)
	patterns, err := ReadPatterns(samples + "patterns.csv.gz")
	must(t, err)
	steps, err := ReadSteps(samples + "steps.csv")
	must(t, err)
	if c := corrections[1]; len(corrections) != 2 || c.Skew[15] != 2000 || c.Gain[63] != 2 || c.Cells[1] != 3200 || patterns[1][59][0] != 0 || patterns[1][899][63] != 500 {
		t.Errorf("got %+v and %v", c, patterns[1][899])
	}
	if got := [...]Step{steps.At(99), steps.At(100), steps.At(5999), steps.At(1 << 60)}; got != [...]Step{{0, Off, 0}, {100, X, 0}, {5000, Off, 0}, {6000, Y, 29}} {
		t.Errorf("got %v", got)
	}

	t.Chdir(t.TempDir())
	must(t, WriteTogether([]string{"c", "p", "s"}, func(w []*bufio.Writer) error {
		return errors.Join(WriteCorrections(w[0], corrections), WritePatterns(w[1], patterns), steps.Write(w[2]))
	}))
	c, cErr := ReadCorrections("c")
	p, pErr := ReadPatterns("p")
	s, sErr := ReadSteps("s")
	if err := errors.Join(cErr, pErr, sErr); err != nil || !slices.Equal(c, corrections) || !slices.Equal(p, patterns) || !slices.Equal(s, steps) {
		t.Errorf("the tables do not come back as they were written: %v", err)
	}
}

func TestFaultyTablesAreNamed(t *testing.T) {
	corrections, steps := string(sample(t, "corrections.csv")), string(sample(t, "steps.csv"))
	t.Chdir(t.TempDir())
	var ones Patterns
	for k := range ones {
		ones[k][0] = 1
	}
	must(t, atomicfile.Write("p", func(w *bufio.Writer) error { return WritePatterns(w, []Patterns{ones}) }))
	patterns, err := os.ReadFile("p")
	must(t, err)
	const die1 = "\n0,1,0,1,1,1,1,0,0,0,0\n"
	for _, c := range []struct{ text, old, faulty, want string }{
		{corrections, die1, "\n", "t: has no row for die 1 of stack 0"},
		{corrections, "\n0,1,", "\n0,0,", "t:3: die 0 of stack 0 is repeated"},
		{corrections, "\n0,1,", "\n0,16,", "t:3: die 16"},
		{corrections, "\n0,1,", "\n1024,1,", "t:3: stack 1024"},
		{corrections, "\n0,1,0,", "\n0,1,1000001,", "t:3: skew_ps 1000001"},
		{corrections, "\n0,1,0,1,", "\n0,1,0,4.5,", "t:3: gain0 4.5"},
		{corrections, die1, "\n0,1,0,1,1,1,1,0,0,0,9\n", "t:3: cells3 9"},
		{string(patterns), "\n0,1,0,1,", "\n0,30,0,1,", "t:3: crystal (30, 0)"},
		{string(patterns), "\n0,1,0,1,", "\n0,1,0,-1,", "t:3: c0 -1"},
		{string(patterns), "\n0,1,0,1,", "\n0,1,0,0,", "t:3: the channels add up to 0"},
		{string(patterns), ",1\n", ",2\n", "t:2: has format version 2"},
		{steps, "5000,", "100,", "t:3: start_ps 100 is not after"},
		{steps, "y,29", "y,30", "t:4: line 30"},
		{steps, "y,29", "z,29", "t:4"},
	} {
		must(t, os.WriteFile("t", []byte(strings.Replace(c.text, c.old, c.faulty, 1)), 0o666))
		switch c.text {
		case corrections:
			_, err = ReadCorrections("t")
		case steps:
			_, err = ReadSteps("t")
		default:
			_, err = ReadPatterns("t")
		}
		checkError(t, err, c.want)
	}
}

func TestAFailureLeavesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	cause := errors.New("bad input")
	err := WriteTogether([]string{"a", "", "b"}, func(w []*bufio.Writer) error {
		return errors.Join(w[0].WriteByte(1), cause)
	})
	if left, _ := filepath.Glob("*"); !errors.Is(err, cause) || err.Error() != "bad input" || left != nil {
		t.Errorf("got %v, and the files %v", err, left)
	}
	checkError(t, WriteTogether([]string{"a", "no/b"}, nil), "cannot write no/b")
}
