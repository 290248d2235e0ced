package rootio

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// readAll returns the first error in reading a file's tables. Columns that cannot be opened are passed over.
func readAll(data []byte) (first error) {
	f, err := open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	names, first := f.Tables()
	var values []uint64
	for _, name := range names {
		table, err := f.Table(name)
		if err != nil {
			return err
		}
		for _, name := range table.Names() {
			if c, err := table.Column(name); err == nil && name != "maybe" {
				if values, err = c.Append(values[:0], 0, table.Entries()); first == nil {
					first = err
				}
			}
		}
	}
	return first
}

// unpacked returns a file whose table t is not compressed, and where in it that record is.
func unpacked(t testing.TB, name string) (data []byte, record int) {
	t.Helper()
	data = fixture(t, name)
	f, err := open(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	key := f.(*file).keys["t"]
	head, object, err := f.(*file).Record(key.At, key.Stored)
	must(t, err)
	old := head.Take(head.Left())
	moved := slices.Concat(old, object.Take(object.Left()))
	const sizeAt, offsetAt = 0, 18
	binary.BigEndian.PutUint32(moved[sizeAt:], uint32(len(moved)))
	binary.BigEndian.PutUint32(moved[offsetAt:], uint32(len(data)))
	return append(bytes.ReplaceAll(data, old, moved[:len(old)]), moved...), len(data)
}

func damage(random *rand.Rand, data []byte) {
	at := random.IntN(len(data))
	switch random.IntN(3) {
	case 0:
		data[at] ^= 1 << random.IntN(8)
	case 1:
		data[at] = byte(random.Uint32())
	default:
		copy(data[at:], []string{"\xff\xff\xff\xff", "\x7f\xff\xff\xff", "\x00\x00\x00\x00", "\x0f\xff\xff\x0f"}[random.IntN(4)])
	}
}

// survives reads damaged copies of a file. No caller recovers from a panic here.
func survives(t *testing.T, name string, data []byte, spoil func(*rand.Rand, []byte)) {
	t.Helper()
	must(t, readAll(data))
	random, refused := rand.New(rand.NewPCG(2, uint64(len(data)))), 0
	for try := range 300 {
		damaged := slices.Clone(data)
		for range 1 + try%3 {
			spoil(random, damaged)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if readAll(damaged) != nil {
			refused++
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 50<<20 {
			t.Errorf("%s: damage %d cost %d MiB", name, try, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
	if refused < 30 {
		t.Errorf("%s: only %d damaged copies were refused", name, refused)
	}
}

func TestDamageAnywhereCostsLittle(t *testing.T) {
	for _, name := range []string{"root-plain", "root-fields-unpacked", "root-snapshot-rntuple", "uproot-fields", "uproot-hits"} {
		survives(t, name, fixture(t, name), damage)
	}
}

func TestDamageToATreesMetadataCostsLittle(t *testing.T) {
	for _, name := range []string{"root-plain", "root-classes"} {
		data, record := unpacked(t, name)
		survives(t, name, data, func(random *rand.Rand, data []byte) { damage(random, data[record:]) })
	}
}

// envelopes returns the header, the page lists and the footer of an RNTuple that is not compressed.
func envelopes(data []byte) (all [][]byte) {
	for at := 0; at+8 < len(data); at++ {
		word := binary.LittleEndian.Uint64(data[at:])
		if kind, size := uint16(word), word>>16; kind >= 1 && kind <= 3 && size > 16 && size <= uint64(len(data)-at) {
			if e := data[at:][:size]; xxh3.Hash(e[:size-8]) == binary.LittleEndian.Uint64(e[size-8:]) {
				all = append(all, e)
			}
		}
	}
	return all
}

// forge changes envelopes and makes their checksums agree again, as a faulty writer would.
func forge(data []byte, change func(envelopes [][]byte)) {
	all := envelopes(data)
	header := slices.Clone(all[0][len(all[0])-8:])
	change(all)
	for _, e := range all {
		if at := bytes.Index(e[:len(e)-8], header); at >= 0 {
			copy(e[at:], all[0][len(all[0])-8:])
		}
		binary.LittleEndian.PutUint64(e[len(e)-8:], xxh3.Hash(e[:len(e)-8]))
	}
}

func TestDamageBehindAnRNTuplesChecksumsCostsLittle(t *testing.T) {
	survives(t, "uproot-fields", fixture(t, "uproot-fields"), func(random *rand.Rand, data []byte) {
		forge(data, func(all [][]byte) { damage(random, all[random.IntN(len(all))][8:]) })
	})
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestEveryChecksumOfAnRNTupleIsChecked(t *testing.T) {
	data := fixture(t, "uproot-fields")
	all := envelopes(data)
	for want, block := range map[string][]byte{
		"header at offset": all[0], "page list at offset": all[len(all)-2], "footer at offset": all[len(all)-1],
	} {
		block[20] ^= 1
		wantError(t, readAll(data), want)
		block[20] ^= 1
	}
	data, record := unpacked(t, "root-snapshot-rntuple")
	data[record+(len(data)-record)*3/4] ^= 1
	wantError(t, readAll(data), "anchor has the wrong checksum")

	// A page of 40 bytes is too short to be compressed.
	data = fixture(t, "root-snapshot-rntuple")
	data[bytes.Index(data, []byte{50, 64, 78, 92})] ^= 1
	wantError(t, readAll(data), "the page at offset")
}

func TestAnUnknownFeatureIsRefused(t *testing.T) {
	data := fixture(t, "uproot-fields")
	forge(data, func(all [][]byte) { all[0][8] = 2 })
	wantError(t, readAll(data), "features of a later format than 1.0 (flags 0x2)")
}

func TestAnAbsurdNumberOfEntriesIsRefusedAtOnce(t *testing.T) {
	data, record := unpacked(t, "root-plain")
	data[record+bytes.Index(data[record:], binary.BigEndian.AppendUint64(nil, fixtureEntries))+2] = 1
	_, err := tableIn(data, "t")
	wantError(t, err, "it counts 1099511627816 entries, and none of its branches does")

	data = fixture(t, "uproot-fields")
	lastGroup := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, 25), fixtureEntries-25)
	forge(data, func(all [][]byte) {
		footer := all[len(all)-1]
		footer[bytes.Index(footer, lastGroup)+13] = 1
	})
	_, err = tableIn(data, "t")
	wantError(t, err, "count different entries")
}

func TestAHugeCountInMetadataIsAnError(t *testing.T) {
	data, err := os.ReadFile("../testdata/root/v43-hits.root")
	must(t, err)
	// These are the highest byte of the number of branches, and the length of a branch's name.
	for start, distance := range map[string]int{"\x00\x03\x00\x01\x00\x00\x00\x00": 13, "\x02tx\x04tx/F": 0} {
		damaged := slices.Clone(data)
		damaged[bytes.Index(data, []byte(start))+distance] = 0xff
		wantError(t, readAll(damaged), rootfile.ErrDamaged.Error())
	}
}

func FuzzFiles(f *testing.F) {
	for _, name := range []string{"root-plain", "root-classes", "root-fields-unpacked"} {
		data, _ := unpacked(f, name)
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _ = readAll(data) })
}
