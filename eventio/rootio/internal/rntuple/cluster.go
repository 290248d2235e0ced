package rntuple

import (
	"errors"
	"fmt"
	"sort"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// maxElements keeps sums and products of counts from overflowing.
const maxElements = 1 << 56

// A span is the entries or elements from first up to end.
type span struct{ first, end int64 }

func (s span) has(i int64) bool { return s.first <= i && i < s.end }

func (s span) len() int64 { return s.end - s.first }

// find returns the one of consecutive spans that has i.
func find[T interface{ bounds() span }](all []T, i int64) (*T, bool) {
	at := sort.Search(len(all), func(at int) bool { return all[at].bounds().end > i })
	if at == len(all) || !all[at].bounds().has(i) {
		return nil, false
	}
	return &all[at], true
}

func (s span) bounds() span { return s }

// following checks that n entries from first come straight after those up to end.
func (f *frame) following(end, first, n int64) span {
	if first != end || n < 0 || n > maxElements-end {
		f.Fail(rootfile.Damaged("after %d entries it counts %d from entry %d", end, n, first))
	}
	return span{first, first + n}
}

// A group of clusters shares a page list.
type group struct {
	span
	pageList link
}

// A cluster has the pages of all columns for some entries.
type cluster struct {
	span
	// columns is at the first of n lists of pages. Columns that were added later have none.
	columns frame
	n       int
}

// A page has some of a column's elements, counted from the start of the cluster.
type page struct {
	span
	locator
	checksummed bool
}

func (t *ntuple) readGroups(footer *frame) {
	footer.records(func(r frame) {
		g := group{span: r.following(t.entries, r.Int(8), r.Int(8))}
		r.Take(4) // the number of clusters
		g.pageList.size = r.Int(8)
		g.pageList.locator = r.locator()
		t.groups, t.entries = append(t.groups, g), g.end
	})
}

func (t *ntuple) clusterOf(entry int64) (*cluster, error) {
	if c, ok := find(t.clusters, entry); ok {
		return c, nil
	}
	g, ok := find(t.groups, entry)
	if !ok {
		return nil, fmt.Errorf("there is no entry %d", entry)
	}
	clusters, err := t.readClusters(g)
	if err != nil {
		return nil, err
	}
	t.clusters = clusters
	c, _ := find(clusters, entry)
	return c, nil
}

func (t *ntuple) readClusters(g *group) (clusters []cluster, err error) {
	f, _, err := t.envelope(g.pageList, pageListEnvelope)
	if err != nil {
		return nil, err
	}
	t.matchHeader(&f)
	end := g.first
	f.records(func(summary frame) {
		const sharded = 1 << 56
		first, n := summary.Int(8), summary.Int(8)
		if n&sharded != 0 {
			f.Fail(errors.New("its clusters are sharded, which is not read"))
		}
		c := cluster{span: f.following(end, first, n&(sharded-1))}
		clusters, end = append(clusters, c), c.end
	})
	locations, n := f.list(frameHeader)
	if n != len(clusters) || end != g.end {
		f.Fail(rootfile.Damaged("its footer and its page list count different entries or clusters"))
	}
	for i := range clusters {
		clusters[i].columns, clusters[i].n = locations.list(frameHeader)
	}
	return clusters, f.Err()
}

// pages appends a column's pages. It is not active if another representation has the elements.
func (c *cluster) pages(dst []page, id int) (_ []page, active bool, err error) {
	if id >= c.n {
		return dst, false, nil
	}
	columns := c.columns
	for range id {
		columns.list(1)
	}
	const pageBytes = 4 + 4 + 8
	items, n := columns.list(pageBytes)
	var end int64
	for range n {
		count := items.Int(4)
		p := page{span{end, end + max(count, -count)}, items.locator(), count < 0}
		dst, end = append(dst, p), p.end
	}
	return dst, items.Int(8) >= 0, items.Err()
}
