package accel

import (
	_ "embed"
	"fmt"
	"math"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// A scan or sort gives each group one span of the items, which it walks in tiles. The first launch
// of a pair summarises each span. In the second every group adds up the summaries before its own,
// which costs less than a third launch as long as the groups are few.
const (
	groupLanes    = device.ReduceLanes
	laneItems     = 8
	tileItems     = groupLanes * laneItems
	maxScanGroups = groupLanes
	maxSortGroups = 128
	maxDigitBits  = 8 // one lane for each value of a digit

	maxReduceGroups = 1024
)

// The words of the work slot.
const (
	workRefused = iota // first, because generated kernels read it there
	workCandidates
	workWords
)

var (
	//go:embed group.cl
	groupSource string
	//go:embed fill.cl
	fillSource string
	//go:embed scan.cl
	scanSource string
	//go:embed sort.cl
	sortSource string
	//go:embed reduce.cl
	reduceSource string

	primitives = fmt.Sprintf(`enum {
	LANES = %d, LANE_ITEMS = %d, TILE = %d, REDUCE_TILE = %d,
	OP_SUM = %d, OP_MIN = %d,
	TALLY_ROWS = %d, TALLY_WANTED = %d, TALLY_REFUSED = %d,
	WORK_REFUSED = %d, WORK_CANDIDATES = %d
};
`, groupLanes, laneItems, tileItems, device.ReduceTile,
		device.Sum, device.Min,
		device.TallyRows, device.TallyWanted, device.TallyRefused,
		workRefused, workCandidates) + groupSource + fillSource + scanSource + sortSource + reduceSource
)

// Primitives is the source of this package's own kernels, for [Driver.Build].
func Primitives() string { return primitives }

// spans is the number of groups for up to n items.
func spans(n, most int) int { return min(max(device.CeilDiv(n, tileItems), 1), most) }

func (q *queue) Scan(dst, src []int32, n device.Count) {
	if q.OK("scan", device.CheckScan(dst, src, n)) {
		q.scan("scan", words(q, "scan", dst, n.Max+1), words(q, "scan", src, n.Max), q.count("scan", n), outcome{})
	}
}

// An outcome asks a scan to enter its total in a list's tally, which saves a launch.
type outcome struct {
	tally    Memory
	capacity int
	work     Memory
}

func (q *queue) scan(operation string, dst, src Memory, n count, o outcome) {
	groups := spans(n.max, maxScanGroups)
	totals := q.reserve(slotPartials, 4*maxScanGroups)
	if groups > 1 {
		q.primitive(operation, "sg_scan_totals", groups, word(n.max), pointer(n.onDevice), pointer(src), pointer(totals))
	}
	q.primitive(operation, "sg_scan", groups, word(n.max), pointer(n.onDevice), pointer(src), pointer(totals), pointer(dst),
		pointer(o.tally), word(o.capacity), pointer(o.work))
}

func (q *queue) Sort(keys []uint32, values []int32, n device.Count, bits int) {
	if !q.OK("sort", device.CheckSort(keys, values, n, bits)) || n.Max < 2 || bits == 0 {
		return
	}
	type columns struct{ keys, values Memory }
	home := columns{words(q, "sort", keys, n.Max), words(q, "sort", values, n.Max)}
	c, groups := q.count("sort", n), spans(n.Max, maxSortGroups)
	histograms := q.reserve(slotPartials, 4*groupLanes*groups)
	spare := columns{q.reserve(slotA, 4*n.Max), q.reserve(slotB, 4*n.Max)}

	// No pass can work in place, and the last must end at home. So if their number is odd, the
	// first copies the items away as it counts them.
	at, done := home, 0
	for left := device.CeilDiv(bits, maxDigitBits); left > 0; left-- {
		from, to, copied := home, spare, columns{}
		if left%2 == 1 {
			from, to = spare, home
		}
		if at != from {
			copied = from
		}
		digit := device.CeilDiv(bits-done, left)
		q.primitive("sort", "sg_sort_count", groups, word(c.max), pointer(c.onDevice), word(done), word(digit),
			pointer(histograms), pointer(at.keys), pointer(at.values), pointer(copied.keys), pointer(copied.values))
		q.primitive("sort", "sg_sort_move", groups, word(c.max), pointer(c.onDevice), word(done), word(digit),
			pointer(histograms), pointer(from.keys), pointer(from.values), pointer(to.keys), pointer(to.values))
		at, done = to, done+digit
	}
}

// reductions has each type's kernel, and the bits of its identities and of its one NaN.
var reductions = [...]struct {
	kernel   string
	identity [device.Max + 1]uint64
	nan      uint64
}{
	device.Int32:   {"sg_reduce_int", [...]uint64{0, math.MaxInt32, 1 << 31}, 0},
	device.Uint32:  {"sg_reduce_uint", [...]uint64{0, math.MaxUint32, 0}, 0},
	device.Float32: {"sg_reduce_float", [...]uint64{0, 0x7f8 << 20, 0xff8 << 20}, device.NaN32},
	device.Float64: {"sg_reduce_double", [...]uint64{0, 0x7ff << 52, 0xfff << 52}, device.NaN64},
}

func (q *queue) Reduce(op device.Op, elem device.Scalar, dst, src unsafe.Pointer, n device.Count) {
	if !q.OK("reduce", device.CheckReduce(op, elem, n)) {
		return
	}
	if elem == device.Float64 && !q.backend.info.Float64 {
		q.OK("reduce", errNoFloat64)
		return
	}
	r, size, c := &reductions[elem], elem.Size(), q.count("reduce", n)
	launch := func(groups int, to, from Memory, perElement, last int) {
		q.primitive("reduce", r.kernel, groups, word(c.max), pointer(c.onDevice), word(perElement), word(last), word(int(op)),
			Arg{r.identity[op], size}, Arg{r.nan, size}, pointer(from), pointer(to))
	}
	to, from := q.memory("reduce", dst, size), q.memory("reduce", src, size*n.Max)
	tiles := device.CeilDiv(n.Max, device.ReduceTile)
	if tiles <= 1 { // taking one tile's result into the identity would not change it
		launch(1, to, from, 1, 1)
		return
	}
	partials := q.reserve(slotPartials, size*tiles)
	launch(min(tiles, maxReduceGroups), partials, from, 1, 0)
	launch(1, to, partials, device.ReduceTile, 1)
}
