package rootio

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".root"))
	must(t, err)
	return data
}

func tableIn(data []byte, name string) (columnar.Table, error) {
	f, err := open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return f.Table(name)
}

// An expectation is what the scripts in testdata put into a column.
type expectation struct {
	kind columnar.Kind
	// value maps the scripts' number for an entry and a place, which is below 100.
	value func(v int) uint64
	// An entry has fixed values, and each more for every item in its list.
	fixed, each int
	// Entries before since were written without the column.
	since int
}

func signed(bits int) expectation {
	return expectation{kind: columnar.Int64, fixed: 1, value: func(v int) uint64 { return uint64(v-50) << (bits - 8) }}
}

func unsigned(bits int) expectation {
	return expectation{kind: columnar.Uint64, fixed: 1, value: func(v int) uint64 { return uint64(2*v+50) << (bits - 8) }}
}

func floating(kind columnar.Kind, round func(float64) float64) expectation {
	return expectation{kind: kind, fixed: 1, value: func(v int) uint64 { return math.Float64bits(round(float64(v-50) / 4)) }}
}

func (e expectation) list(each int) expectation   { e.fixed, e.each = 0, each; return e }
func (e expectation) array(fixed int) expectation { e.fixed = fixed; return e }
func (e expectation) late() expectation           { e.since = 13; return e }

func (e expectation) between(from, to int) (values []uint64) {
	for entry := from; entry < to; entry++ {
		if entry < e.since {
			values = append(values, make([]uint64, e.fixed)...)
			continue
		}
		for place := range e.fixed + e.each*(entry%4) {
			values = append(values, e.value((7*entry+3*place)%100))
		}
	}
	return values
}

type expectations map[string]expectation

var (
	exact   = func(v float64) float64 { return v }
	f32     = floating(columnar.Float32, exact)
	f64     = floating(columnar.Float64, exact)
	boolean = expectation{kind: columnar.Uint64, fixed: 1, value: func(v int) uint64 { return uint64(v % 2) }}
)

// withEveryType adds each type of number, and a list of it.
func withEveryType(columns expectations) expectations {
	for name, e := range (expectations{
		"b": boolean, "f32": f32, "f64": f64, "long": signed(64),
		"i8": signed(8), "i16": signed(16), "i32": signed(32), "i64": signed(64),
		"u8": unsigned(8), "u16": unsigned(16), "u32": unsigned(32), "u64": unsigned(64),
	}) {
		columns[name], columns["list_"+name] = e, e.list(1)
	}
	return columns
}

func withHits(prefix string, columns expectations) expectations {
	maps.Copy(columns, expectations{
		prefix + "id": unsigned(32).list(1), prefix + "at.x": f32.list(1), prefix + "at.n": signed(16).list(1),
		prefix + "cov": f64.list(2), prefix + "good": boolean.list(1),
	})
	return columns
}

// nearestStep rounds to one of so many equal steps from -limit to limit.
func nearestStep(v, limit, steps float64) float64 {
	return float64(math.Round((v+limit)*steps/(2*limit))*(2*limit/steps)) - limit
}

var rootFields = withEveryType(withHits("hits.", expectations{
	"half": f32, "truncated": f32, "quantised": f32, "narrow": f32, "changing": f64,
	"fine":        floating(columnar.Float64, func(v float64) float64 { return nearestStep(v, 16, math.MaxUint32) }),
	"short_index": f32.list(1), "hit_x": f32.list(1), "first.x": f32, "first.n": signed(16),
	"box": f32.array(3), "side": signed(16), "bits": boolean.array(2),
	"late": signed(32).late(), "late_list": f32.list(1).late(),
}))

var fixtures = map[string]expectations{
	"root-snapshot-tree":    withEveryType(expectations{}),
	"root-snapshot-rntuple": withEveryType(expectations{}),
	"root-plain": withEveryType(expectations{
		"leaves.a": f64, "leaves.b": signed(32).array(2), "leaves.c": f32.list(1),
		"counted": f32.list(1), "grid": f32.array(4), "cut": f32, "ranged": f32.list(1), "plain": f32,
	}),
	"root-classes": withHits("hits.", withHits("event.hits.", expectations{
		"event.number": signed(64), "event.vertex.x": f32, "event.vertex.n": signed(16),
		"event.box[3]": f32.array(3), "event.box": f32.array(3), "event.times": f64.list(1),
		"event.ids": signed(32).list(1), "event.charges": f32.list(1),
		"event.plain": f32, "event.ranged": f64, "event.cut": f32,
		"event.angle": floating(columnar.Float32, func(v float64) float64 { return float64(float32(nearestStep(v/4, 2*math.Pi, 1<<20))) }),
		"first.x":     f32, "first.n": signed(16),
		"Tower.ET": f32.list(1), "Tower.Edges[2]": signed(32).list(2), "i32": signed(32), "x": signed(32),
	})),
	"root-fields":          rootFields,
	"root-fields-unpacked": rootFields,
	"uproot-fields": withEveryType(expectations{
		"first.x": f32, "first.n": signed(16), "hits.at.x": f32.list(1), "hits.at.n": signed(16).list(1), "box": f32.array(3),
	}),
}

const fixtureEntries = 40

func TestEveryTypeIsReadInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for file, columns := range fixtures {
		table, err := tableIn(fixture(t, file), "t")
		must(t, err)
		if table.Entries() != fixtureEntries {
			t.Errorf("%s has %d entries", file, table.Entries())
		}
		for _, name := range slices.Sorted(maps.Keys(columns)) {
			want := columns[name]
			c, err := table.Column(name)
			if err != nil || !slices.Contains(table.Names(), name) || c.Kind() != want.kind || c.List() != (want.fixed != 1) {
				t.Errorf("%s: %s is %+v, %v", file, name, c, err)
				continue
			}
			for from, to, try := 0, fixtureEntries, 0; try < 60; try++ {
				got, err := c.Append([]uint64{7}, int64(from), int64(to))
				if err != nil || got[0] != 7 || !slices.Equal(got[1:], want.between(from, to)) {
					t.Errorf("%s: %s from %d to %d: got %x, %v, want %x", file, name, from, to, got[1:], err, want.between(from, to))
					break
				}
				from = random.IntN(fixtureEntries)
				to = min(from+random.IntN(6), fixtureEntries)
			}
		}
	}
}

func TestOtherTypesAreNamedAndRefused(t *testing.T) {
	for file, columns := range map[string]map[string]string{
		"root-classes": {
			"nested": "vector<vector<float> >", "text": "string", "histogram": "TH1F", "whole": "if it was split",
			"hits.samples": "collection of vector<float>", "hits.label": "collection of string",
			"Tower.P4": "TLorentzVector", "old": "TBranchObject", "pointers": "TBranchSTL", "n": "several columns have this name",
		},
		"root-fields": {
			"nested": "std::vector<std::vector<float>>", "text": "std::string", "either": "std::variant",
			"hits.samples": "std::vector<Hit>", "hits.label": "std::vector<Hit>",
		},
		"uproot-fields": {"nested": "std::vector<std::vector<double>>", "text": "std::string"},
	} {
		table, err := tableIn(fixture(t, file), "t")
		must(t, err)
		for name, want := range columns {
			if _, err := table.Column(name); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %s: got %v", file, name, err)
			}
		}
	}
}

func wholeColumn(t *testing.T, data []byte, tableName, name string) (columnar.Column, []uint64, error) {
	t.Helper()
	table, err := tableIn(data, tableName)
	must(t, err)
	c, err := table.Column(name)
	must(t, err)
	values, err := c.Append(nil, 0, table.Entries())
	return c, values, err
}

func TestACardinalityFieldCountsItsCollection(t *testing.T) {
	c, got, err := wholeColumn(t, fixture(t, "root-fields"), "t", "n")
	if err != nil || c.List() || !slices.Equal(got, slices.Repeat([]uint64{0, 1, 2, 3}, fixtureEntries/4)) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestATNtupleIsATable(t *testing.T) {
	if _, got, err := wholeColumn(t, fixture(t, "root-classes"), "other", "f32"); err != nil || !slices.Equal(got, f32.between(0, fixtureEntries)) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnOptionalNumberIsNoList(t *testing.T) {
	want, wantNulls := f32.between(0, fixtureEntries), []int{}
	for i := 0; i < fixtureEntries; i += 3 {
		want[i], wantNulls = 0, append(wantNulls, i)
	}
	for _, file := range []string{"root-fields", "uproot-fields"} {
		c, _, err := wholeColumn(t, fixture(t, file), "t", "maybe")
		if c.List() || err == nil || !strings.Contains(err.Error(), "null") {
			t.Errorf("%s: got %v", file, err)
		}
		if got, err := c.Append(nil, 1, 3); err != nil || !slices.Equal(got, want[1:3]) {
			t.Errorf("%s: got %v, %v", file, got, err)
		}
		var nulls []int
		got, err := c.(columnar.Nullable).AppendWithNulls(nil, &nulls, 0, fixtureEntries)
		if err != nil || !slices.Equal(got, want) || !slices.Equal(nulls, wantNulls) {
			t.Errorf("%s: got %v with nulls at %v, %v", file, got, nulls, err)
		}
	}
}

func TestEntriesOfTheLastBlockNeedNoAllocation(t *testing.T) {
	for _, file := range []string{"root-snapshot-tree", "root-snapshot-rntuple"} {
		c, values, err := wholeColumn(t, fixture(t, file), "t", "list_f32")
		must(t, err)
		if n := testing.AllocsPerRun(5, func() {
			for entry := range int64(fixtureEntries) {
				values, err = c.Append(values[:0], entry, entry+1)
			}
		}); n > 0 || err != nil {
			t.Errorf("%s: %v allocations, %v", file, n, err)
		}
	}
}
