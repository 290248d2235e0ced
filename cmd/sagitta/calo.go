package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/calo"
	"github.com/sagitta-hep/sagitta/calo/caloio"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/internal/table"
)

const geometryHelp = "the calorimeter `G`: cms-ecal-barrel, atlas-like or a JSON file"

type caloOptions struct {
	config       calo.Config
	backend      backends.Backend
	table        table.Options
	geometry     string
	out, picture *output.Run
	pictureEvent uint64
}

type caloSummary struct {
	Version  string         `json:"version"`
	Device   backends.Info  `json:"device"`
	Geometry string         `json:"geometry"`
	Events   []caloio.Count `json:"events"`
}

func newCalo() *cobra.Command {
	var o caloOptions
	cmd := &cobra.Command{
		Use:   "calo CELLS --geometry G -o DIR",
		Short: "Group a calorimeter's cells into topological clusters",
		Long: `Grow clusters from cells whose energy stands out from the noise, and split them around local maxima.
CELLS is a table with the columns event_id, cell_id and energy, in GeV. The results are
DIR/cells.csv and DIR/clusters.csv. If any event is at fault, nothing is written.`,
		Example: "  sagitta calo cells.csv --geometry cms-ecal-barrel --noise 0.04 -o clusters",
		Args:    cobra.MatchAll(needArgs("CELLS"), cobra.MaximumNArgs(1)),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.geometry, "geometry", "", geometryHelp)
	addFolderFlag(cmd, &o.out, "write the results to `DIR`")
	addPositiveFlag(cmd, &o.config.Noise, "noise", "give every cell this noise in `GeV` (default the geometry's)")
	addPositiveFlag(cmd, &o.config.Seed, "seed-threshold", "a cell is a seed above this |E| / noise (default 4)")
	addPositiveFlag(cmd, &o.config.Grow, "grow-threshold", "a cluster grows through cells above this |E| / noise (default 2)")
	flags.Float64Var(&o.config.Terminal, "terminal-threshold", 0, "a cluster takes the cells around it whose |E| / noise is above this `number`")
	flags.BoolVar(&o.config.NoSplit, "no-split", false, "leave clusters as they have grown")
	addPositiveFlag(cmd, &o.config.PeakEnergy, "peak-energy", "split around local maxima above this energy in `GeV` (default 0.5)")
	addFileFlag(cmd, &o.picture, "picture", "draw an event's clusters in eta and phi, in `FILE`.png, .svg or .pdf", pictureEndings...)
	flags.Uint64Var(&o.pictureEvent, "picture-event", 0, "draw the event with this `id` (default the first)")
	addTableFlags(cmd, &o.table, "cell_id=channel,energy=e,event_id=trigger", caloio.Columns, nil)
	addOpenBackendFlags(cmd, &o.backend)
	addJSONFlag(cmd)
	requireFlags(cmd, "geometry", "output")
	needs(cmd, "picture", "picture-event")
	cmd.AddCommand(newCaloSimulate(), newCaloGeometry())
	return cmd
}

func (o *caloOptions) run(cmd *cobra.Command, path string) error {
	g, err := calo.LoadGeometry(o.geometry)
	if err != nil {
		return err
	}
	clusterer, err := calo.New(o.backend, g, o.config)
	if err != nil {
		return err
	}
	in, err := caloio.Read(path, o.table)
	if err != nil {
		return err
	}
	drawn := slices.IndexFunc(in.Events, func(e *caloio.Event) bool {
		return e.ID == o.pictureEvent || !cmd.Flags().Changed("picture-event")
	})
	if o.picture != nil && drawn < 0 {
		return fmt.Errorf("%s has no event %d to draw", path, o.pictureEvent)
	}
	summary := caloSummary{Version: sagitta.Version, Device: o.backend.Info(), Geometry: o.geometry}
	bar := newProgressBar(cmd.ErrOrStderr(), "clustering", len(in.Events))
	summary.Events, err = in.Cluster(cmd.Context(), clusterer, bar.step)
	if bar.clear(); err == nil {
		err = o.out.Write(in.Write)
	}
	if err == nil {
		err = o.picture.Write(func(path string) error { return in.Events[drawn].Draw(path, g) })
	}
	if err != nil {
		return err
	}
	announceDevice(cmd, summary.Device)
	return printResult(cmd, summary, summary.print)
}

func (s caloSummary) print(w io.Writer) {
	var all caloio.Count
	for _, e := range s.Events {
		all.Cells, all.Clusters, all.ComputeMS = all.Cells+e.Cells, all.Clusters+e.Clusters, all.ComputeMS+e.ComputeMS
	}
	fmt.Fprintf(w, "clustered %s: %s from %s, %.2f ms an event on %s (%s)\n", plural(len(s.Events), "event"), plural(all.Clusters, "cluster"),
		plural(all.Cells, "cell"), all.ComputeMS/float64(max(len(s.Events), 1)), backendName(s.Device), describeDevice(s.Device))
}

func newCaloSimulate() *cobra.Command {
	var (
		simulation calo.Simulation
		geometry   string
		events     int
		out        *output.Run
	)
	cmd := &cobra.Command{
		Use:     "simulate --geometry G -o FILE.csv",
		Short:   "Simulate jets, pile-up and noise in a built-in calorimeter",
		Example: "  sagitta calo simulate --geometry atlas-like --pileup 200 -o cells.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			g, err := calo.LoadGeometry(geometry)
			if err != nil {
				return err
			}
			bar := newProgressBar(cmd.ErrOrStderr(), "simulating", events)
			defer bar.clear()
			return out.Write(func(path string) error {
				return caloio.Simulate(cmd.Context(), path, g, simulation, events, bar.step)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&geometry, "geometry", "", "the calorimeter `G`: cms-ecal-barrel or atlas-like")
	addFileFlag(cmd, &out, "output", "write the cells to `FILE.csv`")
	flags.IntVar(&events, "events", 1, "simulate `N` events")
	flags.IntVar(&simulation.Jets, "jets", 6, "put `N` jets in each event")
	flags.IntVar(&simulation.Pileup, "pileup", 0, "put `N` soft collisions in each event")
	flags.Uint64Var(&simulation.Seed, "seed", 1, "start the random numbers from `S`")
	requireFlags(cmd, "geometry", "output")
	return cmd
}

func newCaloGeometry() *cobra.Command {
	var out *output.Run
	cmd := &cobra.Command{
		Use:   "geometry G -o FILE.json",
		Short: "Write a calorimeter's cells, noise and neighbours as a file to edit",
		Args:  cobra.MatchAll(needArgs("G"), cobra.MaximumNArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			g, err := calo.LoadGeometry(args[0])
			if err != nil {
				return err
			}
			return out.Write(g.Save)
		},
	}
	addFileFlag(cmd, &out, "output", "write the geometry to `FILE.json`")
	requireFlags(cmd, "output")
	return cmd
}
