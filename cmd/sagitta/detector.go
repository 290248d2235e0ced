package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/internal/report"
)

func newDetectorShow() *cobra.Command {
	var (
		plot   *output.Run
		asTOML bool
	)
	cmd := &cobra.Command{
		Use:     "show D",
		Short:   "Print a detector's layers, field and beam spot",
		Long:    "Print a detector's layers, field and beam spot. D is a built-in name or a TOML file.",
		Example: "  sagitta detector show odd --plot odd.svg\n  sagitta detector show cms-barrel --toml > mine.toml",
		Args:    cobra.MatchAll(needArgs("D"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			det, err := loadDetector(args[0])
			if err == nil {
				err = plot.Write(func(path string) error { return report.DrawDetector(path, det) })
			}
			if err != nil {
				return err
			}
			return printText(cmd, func(w io.Writer) {
				if asTOML {
					fmt.Fprint(w, det.TOML())
				} else {
					printDetector(w, det)
				}
			})
		},
	}
	addFileFlag(cmd, &plot, "plot", "draw the layers in r and z to `FILE`: .svg, .png or .pdf", pictureEndings...)
	cmd.Flags().BoolVar(&asTOML, "toml", false, "print it as a detector file, to be edited")
	return cmd
}

func printDetector(w io.Writer, d *detgeom.Detector) {
	b, f := d.BeamSpot, &d.Field
	fmt.Fprintf(w, "detector    %q, %s\n", d.Name, plural(len(d.Layers), "layer"))
	fmt.Fprintf(w, "beam spot   at (%g, %g, %g) mm; sigma %g mm across and %g mm along\n", b.X, b.Y, b.Z, b.SigmaXY, b.SigmaZ)
	if m := f.Map; m != nil {
		centre, _ := f.At(0, b.Z)
		first, _ := f.At(0, m.Z[0])
		last, _ := f.At(0, m.Z[len(m.Z)-1])
		fmt.Fprintf(w, "field       mapped: on its axis %.3g T at the beam spot, %.3g T at z = %g mm and %.3g T at %g mm\n\n",
			centre, first, m.Z[0], last, m.Z[len(m.Z)-1])
	} else {
		fmt.Fprintf(w, "field       %g T, uniform\n\n", f.Bz)
	}
	printTable(w, "layer\tids\tshape\tat (mm)\textent (mm)\tthickness\tsigma r-phi\talong\tX0\tefficiency\toverlap", func(w io.Writer) {
		for i, l := range d.Layers {
			place := "cylinder\tr %g\tz %g to %g"
			if l.Shape == detgeom.Disc {
				place = "disc\tz %g\tr %g to %g"
			}
			place = fmt.Sprintf(place, l.Position, l.Min, l.Max)
			if l.Passive {
				fmt.Fprintf(w, "%d\t-\t%s\t%g\t-\t-\t%.3g%%\tpassive\t-\n", i+1, place, l.Thickness, 100*l.Material)
				continue
			}
			fmt.Fprintf(w, "%d\t%d/%d\t%s\t%g\t%g\t%g\t%.3g%%\t%g\t%g\n", i+1, l.VolumeID, l.LayerID, place,
				l.Thickness, l.SigmaRPhi, l.SigmaAlong, 100*l.Material, l.Efficiency, l.Overlap)
		}
	})
}
