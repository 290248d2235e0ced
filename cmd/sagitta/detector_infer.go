package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/calibrate"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/output"
)

// Inference reads events until it has so many, or so many hits.
const inferEvents, inferHits = 2000, 300_000

func newDetectorInfer() *cobra.Command {
	var (
		backend sagitta.Config
		tesla   float64
		out     *output.Run
		layout  eventio.Layout
	)
	cmd := &cobra.Command{
		Use:   "infer INPUT... --field TESLA -o FILE.toml",
		Short: "Write a detector file from a few events",
		Long: `Write a commented, editable detector file from a few events.

Layers come from the hits' ids, or else from their positions. Resolutions, material, the field's shape
and the beam spot come from the truth, or else from a first reconstruction.`,
		Example: "  sagitta detector infer events --field 2 -o mine.toml\n  sagitta reconstruct events --detector mine.toml -o out",
		Args:    needArgs("INPUT"),
		RunE: func(cmd *cobra.Command, inputs []string) error {
			if !cmd.Flags().Changed("field") {
				return usagef("--field is required; 0 is no field")
			}
			sources, err := layout.Find(inputs...)
			if err != nil {
				return err
			}
			events, err := readSample(cmd.Context(), sources)
			if err != nil {
				return err
			}
			result, err := calibrate.Infer(cmd.Context(), events, calibrate.Config{Field: tesla, Backend: backend.Backend, Threads: backend.Threads})
			if err != nil {
				return err
			}
			det := result.Detector
			path := out.Staged()
			det.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			notes := append([]string{fmt.Sprintf("Inferred by Sagitta %s from %s.", sagitta.Version, plural(len(events), "event"))}, result.Notes...)
			err = out.Write(filling(func(w *bufio.Writer) error {
				printFolded(w, "# ", notes)
				_, err := w.WriteString("#\n" + det.TOML())
				return err
			}))
			if err != nil {
				return err
			}
			return printText(cmd, func(w io.Writer) {
				printDetector(w, det)
				fmt.Fprintln(w)
				printFolded(w, "", notes)
			})
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&tesla, "field", 0, "the field along z at the centre, in `TESLA`")
	addFileFlag(cmd, &out, "output", "write the detector to `FILE`", ".toml")
	addLayoutFlags(cmd, &layout)
	addParticlesFlag(cmd, &layout)
	addBackendFlags(cmd, &backend)
	requireFlags(cmd, "output")
	return cmd
}

func readSample(ctx context.Context, sources []eventio.Source) (events []*event.Event, err error) {
	hits := 0
	for _, source := range sources {
		if hits >= inferHits || len(events) == inferEvents || ctx.Err() != nil {
			break
		}
		ev, err := source.Read()
		if err != nil {
			return nil, err
		}
		events, hits = append(events, ev), hits+ev.Hits.Len()
	}
	return events, context.Cause(ctx)
}

// printFolded starts each paragraph on a line of its own, and each line with the prefix.
func printFolded(w io.Writer, prefix string, paragraphs []string) {
	const width = 100
	for _, paragraph := range paragraphs {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && len(prefix)+len(line)+len(word) >= width {
				fmt.Fprintln(w, prefix+line[1:])
				line = ""
			}
			line += " " + word
		}
		fmt.Fprintln(w, prefix+strings.TrimPrefix(line, " "))
	}
}
