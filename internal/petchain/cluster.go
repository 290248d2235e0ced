package petchain

import (
	"slices"

	"github.com/sagitta-hep/sagitta/internal/petfile"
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
	// A row is always written whole. In set 1 the next row, or the slack, takes the excess.
	return &Block{Clusters: make([]Cluster, rows), Rows: make([]float32, rows*width+Set2-width), Width: width}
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

func newClusterer(c *petfile.Corrections, table *stretches) clusterer {
	return clusterer{sensor: newSensor(c, table), disorder: int64(slices.Max(c.Skew[:]) - slices.Min(c.Skew[:]))}
}

// fill makes a block of the first singles that start before the horizon, and returns the other hits.
func (c *clusterer) fill(b *Block, hits []petfile.Hit, horizon int64) []petfile.Hit {
	clusters, rows := b.Clusters[:cap(b.Clusters)], b.Rows[:cap(b.Rows)]
	n := 0
	for ; n < len(clusters) && len(hits) > 0; n++ {
		// No hit from the first one beyond reach onwards can belong to the earliest single.
		first, last := hits[0].Time, hits[0].Time
		reach, size := first+petfile.ClusterWindow+c.disorder, 1
		for ; size < len(hits) && hits[size].Time <= reach; size++ {
			first, last = min(first, hits[size].Time), max(last, hits[size].Time)
		}
		if first >= horizon {
			break
		}
		if last > first+petfile.ClusterWindow {
			size = bringForward(hits[:size], first+petfile.ClusterWindow)
		}
		clusters[n].Time = first
		c.sensor.describe(hits[:size], (*[Set2]float32)(rows[n*b.Width:]), &clusters[n])
		hits = hits[size:]
	}
	b.Clusters, b.Rows = clusters[:n], rows[:n*b.Width]
	return hits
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
