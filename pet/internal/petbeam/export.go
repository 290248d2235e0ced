package petbeam

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// Export writes a table for each stack, with the first width features of each single of at least
// minPhotons, and the beam's axis and line. A fault in the run leaves no table.
func (r *Run) Export(ctx context.Context, paths []string, width, minPhotons int) (counts Counts, err error) {
	var (
		files []*bufio.Writer
		rows  = make([][2]int64, len(r.Corrections))
	)
	write := func(b *petchain.Block, i int, step petfile.Step) bool {
		if int(b.Clusters[i].Photons) < minPhotons {
			return false
		}
		w := files[b.Stack]
		row := w.AvailableBuffer()
		for _, v := range b.Rows[i*width:][:width] {
			row = append(strconv.AppendInt(row, int64(v), 10), ',')
		}
		row = append(append(row, step.Axis.String()...), ',')
		_, _ = w.Write(append(strconv.AppendInt(row, int64(step.Line), 10), '\n')) // the writer keeps its error
		rows[b.Stack][step.Axis]++
		return true
	}
	err = petfile.WriteTogether(paths, func(opened []*bufio.Writer) error {
		files = opened
		for _, w := range files {
			fmt.Fprintln(w, strings.Join(petchain.FeatureNames()[:width], ",")+",axis,line")
		}
		if counts, err = r.each(ctx, width, write, func(stack int) error { return files[stack].Flush() }); err != nil {
			return err
		}
		for stack := range rows {
			if axis := slices.Index(rows[stack][:], 0); axis >= 0 {
				return fmt.Errorf("%s: stack %d has no single of at least %d photons with the beam on a line of %v", r.Path, stack, minPhotons, petfile.Axis(axis))
			}
		}
		return nil
	})
	return counts, err
}
