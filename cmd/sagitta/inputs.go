package main

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/eventio"
	_ "github.com/sagitta-hep/sagitta/eventio/parquetio"
	_ "github.com/sagitta-hep/sagitta/eventio/rootio"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// Tables that are read with no [warner], such as PET's, warn through package log.
func init() {
	log.SetFlags(0)
	log.SetPrefix("sagitta: ")
}

// warner prints each of the warnings about a command's tables once.
func warner(cmd *cobra.Command) table.Warner {
	return table.Warner(func(message string) { warnf(cmd, "%s", message) }).Once()
}

// addLayoutFlags adds those that describe the files of INPUT.
func addLayoutFlags(cmd *cobra.Command, layout *eventio.Layout) {
	layout.Warn = warner(cmd)
	addColumnsFlag(cmd, &layout.Columns, "x=pos_x,y=pos_y,z=pos_z,layer_id=plane", func() error { return layout.Validate() })
	flags := cmd.Flags()
	flags.StringVar(&layout.Tree, "tree", "", "the `name` of the tree of hits, in a ROOT file where several would do")
	flags.Func("unit", "the input's `unit` of length: um, mm, cm or m (default mm)", func(text string) error {
		if layout.Unit = map[string]float64{"um": 1e-3, "mm": 1, "cm": 10, "m": 1e3}[text]; layout.Unit == 0 {
			return errors.New("want um, mm, cm or m")
		}
		return nil
	})
}

// addParticlesFlag is for a command that uses the events' particles.
func addParticlesFlag(cmd *cobra.Command, layout *eventio.Layout) {
	cmd.Flags().StringVar(&layout.Particles, "particles", "", "take the particles from the file or folder at `PATH` (default: beside the hits)")
}

// addTableFlags adds those that describe a command's one table, which has these columns.
func addTableFlags(cmd *cobra.Command, o *table.Options, example string, required, optional []string) {
	o.Warn = warner(cmd)
	addColumnsFlag(cmd, (*map[string]string)(&o.Columns), example, func() error { return o.Columns.Check(required, optional) })
	cmd.Flags().StringVar(&o.Tree, "tree", "", "the `name` of the tree, in a ROOT file where several would do")
}

func addColumnsFlag(cmd *cobra.Command, names *map[string]string, example string, check func() error) {
	cmd.Flags().Func("columns", "the input's own `names` for columns, such as "+example, func(text string) error {
		if *names == nil {
			*names = map[string]string{}
		}
		for pair := range strings.SplitSeq(text, ",") {
			field, name, ok := strings.Cut(pair, "=")
			if field = strings.TrimSpace(field); !ok {
				return errors.New("want pairs such as x=pos_x, with commas between them")
			}
			if _, again := (*names)[field]; again {
				return fmt.Errorf("%s is mapped twice", field)
			}
			(*names)[field] = strings.TrimSpace(name)
		}
		return check()
	})
}
