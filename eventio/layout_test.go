package eventio_test

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/eventio"
)

func TestTableOfManyEvents(t *testing.T) {
	inFolder(t, map[string]string{
		"run-hits.csv":      "Event;X [mm];Y [mm];Z [mm];Layer\r\n7;1,5;0;0;1\r\n;;;;\r\n7;2,5;0;0;2\r\n3;3,5;0;0;1\r\n9;4,5;0;0;1\r\n",
		"run-truth.csv":     "event_id,hit_id,particle_id\n3,0,30\n7,1,70\n9,0,90\n",
		"run-particles.csv": "event_id,particle_id,vx,vy,vz,px,py,pz,q\n9,90,0,0,0,1,0,0,1\n7,70,0,0,0,1,0,0,1\n3,30,0,0,0,1,0,0,1\n",
	})
	events := readAll(t, eventio.Layout{}, ".")
	for i, want := range []struct {
		id uint64
		x  []float32
	}{{3, []float32{3.5}}, {7, []float32{1.5, 2.5}}, {9, []float32{4.5}}} {
		ev := events[i]
		if ev.ID != want.id || !slices.Equal(ev.Hits.X, want.x) || ev.Hits.Layer[0] != 1 ||
			ev.Truth.ParticleID[0] != 10*ev.ID || ev.Particles.ID[0] != 10*ev.ID {
			t.Errorf("got event %d: %+v, %+v, %+v", ev.ID, ev.Hits, ev.Truth, ev.Particles)
		}
	}
}

func TestABadRowOrFileFailsOnlyItsEvent(t *testing.T) {
	inFolder(t, map[string]string{"a-hits.csv": "event_id,x,y,z\n1,1,1,1\n2,nan,1,1\n3,1,1,1\n", "b-hits.csv": "nonsense"})
	sources, err := eventio.Find(".")
	must(t, err)
	for i, want := range []string{"b-hits.csv:1: no column x, y, z", "", `a-hits.csv:3: column x: "nan" is not finite`, ""} {
		if _, err := sources[i].Read(); want == "" {
			must(t, err)
		} else {
			wantError(t, err, want)
		}
	}
}

func TestLayoutRenamesIgnoresAndScales(t *testing.T) {
	inFolder(t, map[string]string{"hits.csv": "x,y,z,layer,who,event\n1,2,3,PXB1,5,1\n4,5,6,PXB2,0,2\n"})
	columns := map[string]string{"x": "z", "z": "x", "layer_id": "", "event_id": "", "particle_id": "who"}
	ev := readAll(t, eventio.Layout{Columns: columns, Unit: 10}, ".")[0]
	if !slices.Equal(ev.Hits.X, []float32{30, 60}) || ev.Hits.Layer != nil || !slices.Equal(ev.Truth.ParticleID, []uint64{5, 0}) {
		t.Errorf("got %+v and %+v", ev.Hits, ev.Truth)
	}
}

func TestTwoParticlesMakeASpacePointOfNoise(t *testing.T) {
	inFolder(t, map[string]string{
		// The first two particles differ in a number that has outgrown its 16 bits.
		"e-hits.csv": "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart,tx,ty,tz\n" +
			"1,0,65537,0,0,1,1,1\n1,1,1,0,0,2,2,2\n1,1,1,0,0,3,3,3\n",
		"e-measurement-simhit-map.csv": "measurement_id,hit_id\n10,0\n11,1\n12,2\n",
		"e-spacepoint.csv":             "measurement_id_1,measurement_id_2,x,y,z\n10,11,1,1,1\n11,12,2,2,2\n13,18446744073709551615,3,3,3\n",
	})
	truth := readAll(t, eventio.Layout{}, "e-spacepoint.csv")[0].Truth
	if want := []uint64{0, 1<<52 | 1<<40 | 1<<24, 0}; !slices.Equal(truth.ParticleID, want) {
		t.Errorf("got %v, want %v", truth.ParticleID, want)
	}
}

func TestLayoutsAndTablesThatAreRefused(t *testing.T) {
	type columns = map[string]string
	var bomb bytes.Buffer
	w, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, err := w.Write([]byte("1,2,3," + strings.Repeat("a", 1<<19) + "\n"))
	must(t, err)
	must(t, w.Close())
	member := bomb.String()
	bomb.Reset()
	w.Reset(&bomb)
	_, err = w.Write([]byte("x,y,z,note\n"))
	must(t, err)
	must(t, w.Close())
	for _, c := range []struct {
		layout            eventio.Layout
		hits, truth, want string
	}{
		{layout: eventio.Layout{Unit: -1}, want: "the unit is -1 mm"},
		{layout: eventio.Layout{Columns: columns{"r": "x"}}, want: `"r" is none of the columns that can be mapped: x, y, z`},
		{layout: eventio.Layout{Columns: columns{"x": ""}}, want: "column x cannot be ignored"},
		{layout: eventio.Layout{Columns: columns{"x": "a", "y": "a"}}, want: `x and y are both mapped to "a"`},
		{layout: eventio.Layout{Columns: columns{"x": "y"}}, hits: "x,y,z\n", want: "column y is asked for twice"},
		{layout: eventio.Layout{Columns: columns{"layer_id": "plain"}}, hits: "x,y,z,plane\n", want: "hits.csv:1: no column plain"},
		{hits: "x,y,tx,ty,tz\n", want: "hits.csv:1: no column z"},
		{hits: "x[cm],y[cm],z[cm]\n1,2,3\n", want: "no column x, y, z"},
		{hits: "event_id,x,y,z\n1,0,0,0\n2,0,0,0\n1,0,0,0\n", want: "hits.csv:4: column event_id: event 1 comes again after others; sort"},
		{hits: "event_id,x,y,z\n1,0,0,0\n2,0,0,0\n", truth: "hit_id,particle_id\n0,1\n", want: "give both files an event_id column"},
		{hits: "event_id,x,y,z\n1,0,0,0\n", truth: "event_id,hit_id,particle_id\n2,0,1\n", want: "truth.csv has no event 1"},
		{hits: "\x89HDF\r\n", want: "this is an HDF5 file"},
		{hits: bomb.String() + strings.Repeat(member, 1000), want: "the gzip data unpack to more than the limit of 100 times their size"},
	} {
		files := map[string]string{"hits.csv": c.hits}
		if c.truth != "" {
			files["truth.csv"] = c.truth
		}
		inFolder(t, files)
		sources, err := c.layout.Find(".")
		if err == nil {
			_, err = sources[0].Read()
		}
		wantError(t, err, c.want)
	}
}
