package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/svt"
)

var trackWriters = map[string]func(*svt.StreamResult, string) error{
	"csv": (*svt.StreamResult).WriteCSV, "words": (*svt.StreamResult).WriteWords,
}

func newSVTFit() *cobra.Command {
	var (
		config  svt.StreamConfig
		backend backends.Backend
		out     *output.Run
		format  string
		wedge   int
	)
	cmd := &cobra.Command{
		Use:   "fit STREAM --constants DIR",
		Short: "Fit the roads in one of CDF's hit-buffer streams",
		Long: `Fit every combination of hits in the roads of STREAM, a file of one hexadecimal word a line.

Each fault in the stream is reported with its event and word. The rest is still fitted and written,
but the exit status is 1 if a road or an event was left out.`,
		Example: "  sagitta svt fit hbout_w6_100evts --constants constants -o tracks.csv",
		Args:    cobra.MatchAll(needArgs("STREAM"), cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			write := trackWriters[format]
			if write == nil {
				return usagef("--format is %q, and must be csv or words", format)
			}
			if cmd.Flags().Changed("wedge") {
				config.Wedge = &wedge
			}
			result, err := svt.FitStream(cmd.Context(), backend, args[0], config)
			if err != nil {
				return err
			}
			for _, fault := range result.Faults {
				fmt.Fprintf(cmd.ErrOrStderr(), "sagitta: %s: %s\n", args[0], fault)
			}
			if err := out.Write(func(path string) error { return write(result, path) }); err != nil {
				return err
			}
			if result.Losses > 0 {
				err = fmt.Errorf("%s: part of the stream was left out, for %s", args[0], plural(result.Losses, "fault"))
			}
			return errors.Join(err, printResult(cmd, result, func(w io.Writer) {
				fmt.Fprintf(w, "%s, %s, %s, %s\n", plural(result.Events, "event"), plural(result.Roads, "road"),
					plural(result.Combinations, "combination"), plural(result.Tracks, "track"))
			}))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Constants, "constants", "", "the `DIR` of the .fcon files")
	flags.IntVar(&wedge, "wedge", 0, "use the constants of wedge `W` (default the one in their names)")
	addPositiveFlag(cmd, &config.Chi2Max, "chi2-max", "keep the tracks below this `chi2` (default 25)")
	addFileFlag(cmd, &out, "output", "write the tracks to `FILE`")
	flags.StringVar(&format, "format", "csv", "the `name` of that file's format: csv, or words as the trigger packed them")
	addOpenBackendFlags(cmd, &backend)
	addJSONFlag(cmd)
	needs(cmd, "output", "format")
	requireFlags(cmd, "constants")
	return cmd
}
