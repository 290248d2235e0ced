package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/internal/output"
)

func newTreesPredict() *cobra.Command {
	var f treesFlags
	var out *output.Run
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA -o FILE.csv",
		Short: "Write a model's margins and predictions for each row of a table",
		Long: "Write a model's margins and predictions for each row of a table, as raw,pred or raw0,...,pred0,...\n\n" +
			treesInputHelp,
		Example: "  sagitta trees predict model.json rows.csv -o scores.csv\n  sagitta trees predict model.ubj rows.parquet --rounds best -o scores.csv",
		Args:    cobra.MatchAll(needArgs("MODEL", "DATA"), cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := cmd.Flag("output").Value.String()
			if ext := strings.ToLower(filepath.Ext(path)); slices.Contains([]string{".gz", ".json", ".parquet", ".root"}, ext) {
				return usagef("the output is plain CSV, so its name must not end in %s", ext)
			}
			return f.run(cmd, args[0], args[1], func(job *treesJob) error {
				var rows int64
				err := out.Write(func(path string) (err error) {
					rows, err = job.in.Predict(cmd.Context(), job.predictor, path)
					return err
				})
				if err != nil {
					return err
				}
				// A spreadsheet's unused rows look the same.
				if empty := job.in.Empty; empty > 0 {
					warnf(cmd, "%s: every feature is missing in %s", args[1], plural(empty, "row"))
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "sagitta: wrote %s to %s\n", plural(int(rows), "row"), path)
				return nil
			})
		},
	}
	addFileFlag(cmd, &out, "output", "write the results to `FILE.csv`")
	f.addTo(cmd)
	requireFlags(cmd, "output")
	return cmd
}
