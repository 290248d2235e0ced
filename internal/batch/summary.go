package batch

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/stages"
)

const (
	summaryName = "summary.json"
	// summaryVersion rises when a key changes its meaning or goes away.
	summaryVersion = 1
	// maxSummaryBytes holds two million events.
	maxSummaryBytes = 256 << 20
)

// A SummaryOf records a run whose settings are an S, with an E for each event that has a result.
type SummaryOf[S, E any] struct {
	FormatVersion int `json:"format_version"`
	// Version is Sagitta's.
	Version  string        `json:"version"`
	Backend  string        `json:"backend"`
	Device   backends.Info `json:"device"`
	Settings S             `json:"settings"`
	BeamLine *BeamLine     `json:"beam_line"`
	// Shard is left out for a whole run.
	Shard Shard `json:"shard,omitzero"`
	// Remote is left out unless a server computed the events.
	Remote *Remote `json:"server,omitempty"`
	// Complete says that every event of the input has a result.
	Complete bool `json:"complete"`
	// Resumed is how many of the events were kept from an earlier run.
	Resumed int `json:"resumed,omitempty"`
	// InFlight is the most events, or batches, that were computed at once.
	InFlight int `json:"in_flight,omitempty"`
	// WallMS is the time of the whole run, files included.
	WallMS float64   `json:"wall_ms,omitempty"`
	Events []E       `json:"events"`
	Failed []Failure `json:"failed"`
	// Clock has the time of each stage, for tracks that are found on the CPU.
	Clock *stages.Clock `json:"time_by_stage,omitempty"`
}

func newSummary[E, S any](device backends.Info, det *detgeom.Detector, settings S) *SummaryOf[S, E] {
	return &SummaryOf[S, E]{
		FormatVersion: summaryVersion, Version: sagitta.Version, Backend: device.Backend, Device: device,
		Settings: settings, BeamLine: beamLineOf(det), Events: []E{}, Failed: []Failure{},
	}
}

// A Region has the lowest and highest value of each parameter that it restricts.
type Region struct {
	Eta []float64 `json:"eta,omitempty"`
	Phi []float64 `json:"phi,omitempty"`
	Z   []float64 `json:"z,omitempty"`
}

func regionsOf(regions []event.Region) (all []Region) {
	span := func(centre, half float64) []float64 {
		if math.IsInf(half, 0) {
			return nil
		}
		return []float64{centre - half, centre + half}
	}
	for _, r := range regions {
		all = append(all, Region{span(r.Eta, r.DEta), span(r.Phi, r.DPhi), span(r.Z, r.DZ)})
	}
	return all
}

// BeamLine is the line to which the tracks' parameters refer, and the field at the beam spot.
type BeamLine struct {
	X  float64 `json:"x"`
	Y  float64 `json:"y"`
	Bz float64 `json:"bz"`
}

func beamLineOf(det *detgeom.Detector) *BeamLine {
	spot := det.BeamSpot
	bz, _ := det.Field.At(0, spot.Z)
	return &BeamLine{X: spot.X, Y: spot.Y, Bz: bz}
}

// detector returns as much of a detector as validation needs.
func (b *BeamLine) detector() *detgeom.Detector {
	return &detgeom.Detector{BeamSpot: detgeom.BeamSpot{X: b.X, Y: b.Y}, Field: detgeom.Field{Bz: b.Bz}}
}

// A Failure describes an event that has no result.
type Failure struct {
	EventID uint64 `json:"event_id"`
	Error   string `json:"error"`
}

func (s *SummaryOf[S, E]) write(dir string) error {
	return atomicfile.Write(s.Shard.summaryPath(dir), func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

func readSummary(dir string) (*Summary, error) { return Shard{}.readSummary(dir) }

func (s Shard) readSummary(dir string) (*Summary, error) { return readSummaryFile(s.summaryPath(dir)) }

func readSummaryFile(path string) (*Summary, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	s := new(Summary)
	err = json.NewDecoder(io.LimitReader(f, maxSummaryBytes)).Decode(s)
	// The version comes first, as it would explain any other fault.
	if s.FormatVersion > summaryVersion {
		return nil, fmt.Errorf("%s has format version %d, and this Sagitta reads up to %d", path, s.FormatVersion, summaryVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a run's summary: %w", path, err)
	}
	return s, nil
}
