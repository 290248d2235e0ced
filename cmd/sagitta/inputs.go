package main

import (
	"errors"
	"fmt"
	"log"
	"slices"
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
	return table.Warner(func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "sagitta: warning:", message) }).Once()
}

// addLayoutFlags adds those that describe the files of INPUT.
func addLayoutFlags(cmd *cobra.Command, layout *eventio.Layout) {
	layout.Warn = warner(cmd)
	columnsFlag{&layout.Columns, func() error { return layout.Validate() }}.addTo(cmd, "x=pos_x,y=pos_y,z=pos_z,layer_id=plane")
	flags := cmd.Flags()
	flags.StringVar(&layout.Tree, "tree", "", "the `name` of the tree of hits, in a ROOT file where several would do")
	flags.Var(unitFlag{&layout.Unit}, "unit", "the input's `unit` of length: um, mm, cm or m (default mm)")
}

// addParticlesFlag is for a command that uses the events' particles.
func addParticlesFlag(cmd *cobra.Command, layout *eventio.Layout) {
	cmd.Flags().StringVar(&layout.Particles, "particles", "", "take the particles from the file or folder at `PATH` (default: beside the hits)")
}

// addTableFlags adds those that describe a command's one table, which has these columns.
func addTableFlags(cmd *cobra.Command, o *table.Options, example string, required, optional []string) {
	o.Warn = warner(cmd)
	columnsFlag{(*map[string]string)(&o.Columns), func() error { return o.Columns.Check(required, optional) }}.addTo(cmd, example)
	cmd.Flags().StringVar(&o.Tree, "tree", "", "the `name` of the tree, in a ROOT file where several would do")
}

type columnsFlag struct {
	names *map[string]string
	check func() error
}

func (f columnsFlag) addTo(cmd *cobra.Command, example string) {
	cmd.Flags().Var(f, "columns", "the input's own `names` for columns, such as "+example)
}

func (f columnsFlag) Set(text string) error {
	if *f.names == nil {
		*f.names = map[string]string{}
	}
	for pair := range strings.SplitSeq(text, ",") {
		field, name, ok := strings.Cut(pair, "=")
		if field = strings.TrimSpace(field); !ok {
			return errors.New("want pairs such as x=pos_x, with commas between them")
		}
		if _, again := (*f.names)[field]; again {
			return fmt.Errorf("%s is mapped twice", field)
		}
		(*f.names)[field] = strings.TrimSpace(name)
	}
	return f.check()
}

func (columnsFlag) String() string { return "" }

func (columnsFlag) Type() string { return "names" }

type unitFlag struct{ mm *float64 }

func (f unitFlag) Set(text string) error {
	if *f.mm = map[string]float64{"um": 1e-3, "mm": 1, "cm": 10, "m": 1e3}[text]; *f.mm == 0 {
		return errors.New("want um, mm, cm or m")
	}
	return nil
}

func (unitFlag) String() string { return "" }

func (unitFlag) Type() string { return "unit" }

type formatFlag struct{ format *eventio.Format }

func (f formatFlag) Set(text string) error {
	*f.format = eventio.Format(text)
	if !slices.Contains([]eventio.Format{eventio.CSV, eventio.ROOT, eventio.Parquet}, *f.format) {
		return errors.New("want csv, root or parquet")
	}
	return nil
}

func (f formatFlag) String() string { return string(*f.format) }

func (formatFlag) Type() string { return "format" }
