package pet

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A TrainingSet says what [FanBeam.Export] writes.
type TrainingSet struct {
	// Features is 1 for the 66 features of set 1, or 2, the default, for the 84 of set 2.
	Features int
	// MinPhotons leaves out singles with less light.
	MinPhotons int
}

// Export writes a table of features and labels for each stack to a folder, as stack0000.csv and so on.
// The labels are the beam's axis and line. A fault in the run leaves no table.
func (f FanBeam) Export(ctx context.Context, dir string, set TrainingSet) (report *BeamReport, err error) {
	defer prefix(&err)
	width := map[int]int{1: petchain.Set1, 2: petchain.Set2}[cmp.Or(set.Features, 2)]
	switch {
	case width == 0:
		return nil, backends.BadSetting("feature set %d is not 1 or 2", set.Features)
	case set.MinPhotons < 0:
		return nil, backends.BadSetting("%d photons are fewer than 0", set.MinPhotons)
	}
	r, err := f.load(dir)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(r.corrections))
	for stack := range paths {
		paths[stack] = filepath.Join(dir, petchain.StackName(stack)+".csv")
	}
	if err := petfile.Prepare(paths, f.Hits, f.Corrections, f.Steps); err != nil {
		return nil, err
	}
	var (
		files []*bufio.Writer
		rows  = make([][2]int64, len(r.corrections))
	)
	write := func(b *petchain.Block, i int, step petfile.Step) bool {
		if int(b.Clusters[i].Photons) < set.MinPhotons {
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
		if report, err = r.each(ctx, width, write, func(stack int) error { return files[stack].Flush() }); err != nil {
			return err
		}
		for stack := range rows {
			if axis := slices.Index(rows[stack][:], 0); axis >= 0 {
				return fmt.Errorf("%s: stack %d has no single of at least %d photons with the beam on a line of %v", r.Hits, stack, set.MinPhotons, petfile.Axis(axis))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return report, nil
}
