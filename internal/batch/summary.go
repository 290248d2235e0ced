package batch

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

const (
	summaryName = "summary.json"
	// summaryVersion rises when a key changes its meaning or goes away.
	summaryVersion = 1
	// maxSummaryBytes holds two million events.
	maxSummaryBytes = 256 << 20
)

// A Summary records a run of [Reconstruct].
type Summary struct {
	FormatVersion int `json:"format_version"`
	// Version is Sagitta's.
	Version  string        `json:"version"`
	Backend  string        `json:"backend"`
	Device   backends.Info `json:"device"`
	Settings Settings      `json:"settings"`
	BeamLine *BeamLine     `json:"beam_line"`
	// Complete says that every event of the input has a result.
	Complete bool           `json:"complete"`
	Events   []EventSummary `json:"events"`
	Failed   []Failure      `json:"failed"`
}

// Settings are those in force, defaults included.
type Settings struct {
	Detector   string  `json:"detector"`
	Threads    int     `json:"threads"`
	PtMin      float64 `json:"pt_min"`
	NominalPt  float64 `json:"nominal_pt"`
	WorkBudget int     `json:"work_budget"`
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

// An EventSummary describes an event that has a result.
type EventSummary struct {
	EventID  uint64 `json:"event_id"`
	Hits     int    `json:"hits"`
	Unplaced int    `json:"unplaced_hits"`
	Tracks   int    `json:"tracks"`
	// ComputeMS is the wall time from hits in memory to tracks in memory.
	ComputeMS float64 `json:"compute_ms"`
}

// A Failure describes an event that has none.
type Failure struct {
	EventID uint64 `json:"event_id"`
	Error   string `json:"error"`
}

func (s *Summary) write(dir string) error {
	return atomicfile.Write(filepath.Join(dir, summaryName), func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

func readSummary(dir string) (*Summary, error) {
	path := filepath.Join(dir, summaryName)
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
