package offload

import (
	"context"
	"fmt"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/muon"
)

func (b *builtin) muonModule() Module {
	return Module{
		Name: "muon_segments",
		Inputs: []Spec{
			{Name: "station", Type: "INT32"}, {Name: "layer", Type: "INT32"},
			{Name: "x", Type: "FP32"}, {Name: "z", Type: "FP32"}, {Name: "sigma", Type: "FP32"},
			{Name: "radius", Type: "FP32", Optional: true}, {Name: "sector", Type: "INT32", Optional: true},
		},
		Outputs: specsOf(segmentTensors(nil),
			"station", "sector", "muon", "x", "z", "slope", "sigma_x", "sigma_slope", "chi2", "height", "layers", "right", "hits", "hit_start"),
		Parameters: []string{"settings"},
		Run:        b.findSegments,
	}
}

func (b *builtin) findSegments(ctx context.Context, in *Message) (*Message, error) {
	var c sagitta.MuonConfig
	if err := readSettings(in, &c); err != nil {
		return nil, err
	}
	if err := leftToServer(c.Backend, c.Threads, 0); err != nil {
		return nil, err
	}
	// The finder gives each of its threads a queue.
	c.Backend, c.Threads, c.WorkBudget = b.compute.Backend, b.compute.Queues, b.limitBudget(c.WorkBudget)
	hits := &muon.Hits{
		Station: column[int32](in, "station"), Sector: column[int32](in, "sector"), Layer: column[int32](in, "layer"),
		X: column[float32](in, "x"), Z: column[float32](in, "z"), Radius: column[float32](in, "radius"), Sigma: column[float32](in, "sigma"),
	}
	if err := hits.Validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInput, err)
	}
	found, err := useEngine(&b.engines, c,
		func() (*sagitta.MuonFinder, error) { return sagitta.NewMuonFinder(c) },
		func(finder *sagitta.MuonFinder) ([][]muon.Segment, error) { return finder.Find(ctx, hits) })
	if err != nil {
		return nil, err
	}
	return b.answer(segmentTensors(found[0]))
}

func segmentTensors(segments []muon.Segment) map[string]Tensor {
	var (
		station, sector, match, height, hits  []int32
		x, z, slope, sigmaX, sigmaSlope, chi2 []float32
		layers, right                         []uint32
	)
	starts := []int32{0}
	for _, s := range segments {
		station, sector, match, height = append(station, s.Station), append(sector, s.Sector), append(match, s.Muon), append(height, s.Height)
		x, z, slope = append(x, s.X), append(z, s.Z), append(slope, s.Slope)
		sigmaX, sigmaSlope, chi2 = append(sigmaX, s.SigmaX), append(sigmaSlope, s.SigmaSlope), append(chi2, s.Chi2)
		layers, right = append(layers, s.Layers), append(right, s.Right)
		hits = append(hits, s.Hits...)
		starts = append(starts, int32(len(hits)))
	}
	return map[string]Tensor{
		"station": {Data: station}, "sector": {Data: sector}, "muon": {Data: match}, "height": {Data: height},
		"x": {Data: x}, "z": {Data: z}, "slope": {Data: slope}, "sigma_x": {Data: sigmaX}, "sigma_slope": {Data: sigmaSlope},
		"chi2": {Data: chi2}, "layers": {Data: layers}, "right": {Data: right}, "hits": {Data: hits}, "hit_start": {Data: starts},
	}
}
