package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/batch"
	"github.com/sagitta-hep/sagitta/sim"
	"github.com/sagitta-hep/sagitta/validation"
)

// The demo is large enough to fill the tables, and takes seconds even without vector units.
const (
	demoEvents = 2
	demoPileup = 50
)

// demoPage is where the report goes if nothing else is kept.
const demoPage = "sagitta-demo.html"

func newDemo() *cobra.Command {
	var (
		config sagitta.Config
		dir    string
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Simulate a few events, reconstruct them, print the validation and write its report",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			page := filepath.Join(dir, "report.html")
			if dir == "" {
				page = demoPage
				if dir, err = os.MkdirTemp("", "sagitta-demo-"); err != nil {
					return err
				}
				defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
			}
			return demo(cmd, config, dir, page)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "keep the events, results and report.html in `DIR` (default: only the report, as ./sagitta-demo.html)")
	addBackendFlags(cmd, &config)
	addJSONFlag(cmd)
	return cmd
}

func demo(cmd *cobra.Command, config sagitta.Config, dir, page string) (err error) {
	files := reportFiles{title: "the demo"}
	switch files.page, err = claimOf(cmd, "report").File(page); {
	case err == nil:
		defer files.page.Close()
	case page == demoPage:
		// Nobody asked for this file, and the current folder may be read-only.
		defer warnf(cmd, "there is no report; give -o DIR for one: %v", err)
	default:
		return err
	}
	det := detgeom.TrackML()
	r, err := batch.NewReconstructor(det, config, demoEvents)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()

	s := simulation{config: sim.Config{Sample: sim.Pileup, Pileup: demoPileup}, events: demoEvents, threads: config.Threads, dir: dir}
	made, err := s.run(cmd, det)
	if err != nil {
		return err
	}
	sources, err := eventio.Find(dir)
	if err != nil {
		return err
	}
	r.Files = batch.Files{Output: dir + string(filepath.Separator), Claim: claimOf(cmd, "output")}
	summary, err := reconstruct(cmd, r, sources, nil)
	if err != nil {
		return err
	}
	results, err := batch.Gather(dir)
	if err != nil {
		return err
	}
	reports, err := validate(cmd, sources, results, validation.Config{Detector: det}, files)
	if err != nil {
		return err
	}
	if files.page != nil {
		defer fmt.Fprintf(cmd.ErrOrStderr(), "sagitta: plots and an event display are in %s\n", page)
	}
	return printResult(cmd, reports[0], func(w io.Writer) {
		fmt.Fprintf(w, "Pile-up of %d collisions in the %s detector\n", demoPileup, det.Name)
		printSimulated(w, made)
		printSummary(w, summary)
		fmt.Fprintln(w)
		printReport(w, &reports[0])
	})
}
