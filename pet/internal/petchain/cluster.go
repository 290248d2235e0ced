package petchain

import (
	"slices"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A Block is consecutive singles of one stack. It lasts until the call that it is given to returns.
type Block struct {
	Stack    int
	Clusters []Cluster
	// Rows has Width features for each cluster.
	Rows  []float32
	Width int
}

// Counts returns the channels of a single.
func (b *Block) Counts(i int) *[petfile.Channels]float32 {
	return (*[petfile.Channels]float32)(b.Rows[i*b.Width:])
}

func newBlock(rows, width int) *Block {
	return &Block{Clusters: make([]Cluster, rows), Rows: make([]float32, rows*width), Width: width}
}

// A clusterer groups one stack's hits. Their times are corrected, but their order is that of the raw
// times, so a hit may be earlier than one before it.
type clusterer struct {
	sensor *sensor
	// disorder is the most by which it can be earlier: the range of the stack's skews.
	disorder int64
	// waiting has the hits of singles that a later frame may still add to.
	waiting []petfile.Hit
}

func newClusterer(c *petfile.Corrections) clusterer {
	return clusterer{sensor: newSensor(c), disorder: int64(slices.Max(c.Skew[:]) - slices.Min(c.Skew[:]))}
}

// fill makes a block of the first singles that start before the horizon, and returns the other hits.
func (c *clusterer) fill(b *Block, t *tray, hits []petfile.Hit, horizon int64) []petfile.Hit {
	clusters, rows := b.Clusters[:cap(b.Clusters)], b.Rows[:cap(b.Rows)]
	n := 0
	for n < len(clusters) && len(hits) > 0 {
		room := clusters[n:min(n+traySingles, len(clusters))]
		singles, used := c.group(hits, room, &t.owner)
		for ; singles > 0 && room[singles-1].Time >= horizon; singles-- {
			used = slices.Index(t.owner[:used], uint8(singles-1))
		}
		if singles == 0 {
			break
		}
		t.sensor, t.hits, t.clusters, t.rows = c.sensor, hits[:used], room[:singles], rows[n*b.Width:][:singles*b.Width]
		t.describe()
		n, hits = n+singles, hits[used:]
	}
	b.Clusters, b.Rows = clusters[:n], rows[:n*b.Width]
	return hits
}

// group gives the first hits their owners, and those their times, until the hits or the clusters run out.
//
// A hit beyond reach of a single's first shows that single to be whole. Nearly all others are within half
// a window of the first, and so within a window of the earliest. Neither case takes a branch.
func (c *clusterer) group(hits []petfile.Hit, clusters []Cluster, owner *[trayHits + 1]uint8) (singles, used int) {
	const half, longAgo, farAhead = petfile.ClusterWindow / 2, -petfile.MaxTime, 2 * petfile.MaxTime
	reach := petfile.ClusterWindow + c.disorder
	n, first, earliest := -1, int64(longAgo), int64(0)
	for i := 0; i < len(hits); i++ {
		time := hits[i].Time
		opens := (first + reach - time) >> 63 // all ones, or none
		if n -= int(opens); n >= len(clusters) {
			return n, i
		}
		first += (time - first) & opens
		earliest = min(earliest+farAhead&opens, time)
		owner[i] = uint8(n)
		if uint64(time-first+half) > 2*half {
			start := slices.Index(owner[:], uint8(n))
			var size int
			size, earliest = firstSingle(hits[start:], reach)
			for i = start; i < start+size; i++ {
				owner[i] = uint8(n)
			}
			i, first = i-1, longAgo
		}
		clusters[n].Time = earliest
	}
	return n + 1, len(hits)
}

// firstSingle brings the hits of the earliest single to the front, and returns their number and its time.
func firstSingle(hits []petfile.Hit, reach int64) (size int, time int64) {
	time = hits[0].Time
	for ; size < len(hits) && hits[size].Time <= hits[0].Time+reach; size++ {
		time = min(time, hits[size].Time)
	}
	return bringForward(hits[:size], time+petfile.ClusterWindow), time
}

// bringForward moves the hits up to a time to the front, keeps the others' order, and counts the former.
func bringForward(hits []petfile.Hit, until int64) int {
	n := 0
	for i, h := range hits {
		if h.Time <= until {
			copy(hits[n+1:], hits[n:i])
			hits[n] = h
			n++
		}
	}
	return n
}
