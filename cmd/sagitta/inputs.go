package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/eventio"
	_ "github.com/sagitta-hep/sagitta/eventio/parquetio"
	_ "github.com/sagitta-hep/sagitta/eventio/rootio"
)

// addLayoutFlags adds those that describe the files of INPUT.
func addLayoutFlags(cmd *cobra.Command, layout *eventio.Layout) {
	flags := cmd.Flags()
	flags.Var(columnsFlag{layout}, "columns", "the input's own `names` for columns, such as x=pos_x,y=pos_y,z=pos_z,layer_id=plane")
	flags.StringVar(&layout.Tree, "tree", "", "the `name` of the tree of hits, in a ROOT file where several would do")
	flags.Var(unitFlag{&layout.Unit}, "unit", "the input's `unit` of length: um, mm, cm or m (default mm)")
}

type columnsFlag struct{ layout *eventio.Layout }

func (f columnsFlag) Set(text string) error {
	if f.layout.Columns == nil {
		f.layout.Columns = map[string]string{}
	}
	for pair := range strings.SplitSeq(text, ",") {
		field, name, ok := strings.Cut(pair, "=")
		if field = strings.TrimSpace(field); !ok {
			return errors.New("want pairs such as x=pos_x, with commas between them")
		}
		if _, again := f.layout.Columns[field]; again {
			return fmt.Errorf("%s is mapped twice", field)
		}
		f.layout.Columns[field] = strings.TrimSpace(name)
	}
	return f.layout.Validate()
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
