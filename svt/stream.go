package svt

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/svt/cdf"
)

// StreamConfig holds the settings of [FitStream].
type StreamConfig struct {
	// Constants is a folder of files named like w6z0.fcon, for wedge 6 and half-barrel 0.
	Constants string
	// Wedge, from 0 to 11, picks among the folder's wedges, or stands in for names that give none.
	// If it is nil, the names must agree on one.
	Wedge *int
	// Chi2Max is the chi2 that a track must stay below. The default is 25.
	Chi2Max float64
}

// A StreamResult is the tracks of a stream, and what was wrong with it.
type StreamResult struct {
	// Events counts those that ended, Roads all, and Combinations those that were fitted.
	Events       int `json:"events"`
	Roads        int `json:"roads"`
	Combinations int `json:"combinations"`
	Tracks       int `json:"tracks"`
	// Faults describe the first 100 things that are wrong, each with its event and word, from 1.
	Faults []string `json:"faults"`
	// Losses counts the faults for which a road or an event was left out.
	Losses int `json:"losses"`

	fitted cdf.Result
}

// FitStream fits every combination of hits in the roads of a CDF hit-buffer stream: a file of up to
// 33,554,432 hexadecimal words, one a line. A fault in the stream is no error. It is listed, and
// what is sound is fitted. A nil backend is the whole CPU.
func FitStream(ctx context.Context, backend backends.Backend, path string, config StreamConfig) (_ *StreamResult, err error) {
	defer func() { err = prefixed(err) }()
	wedge := -1
	if config.Wedge != nil {
		wedge, err = *config.Wedge, backends.CheckRange("the wedge", *config.Wedge, 0, 11)
	}
	if err := cmp.Or(err, backends.CheckRange("the cut on chi2", config.Chi2Max, 0, 1e38)); err != nil {
		return nil, err
	}
	constants, err := cdf.ReadConstants(config.Constants, wedge)
	if err != nil {
		return nil, err
	}
	words, err := cdf.ReadStream(path)
	if err != nil {
		return nil, err
	}
	backend, release, err := cpu.Unless(backend)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()
	q, err := backend.NewQueue()
	if err != nil {
		return nil, err
	}
	r, err := cdf.NewFitter(q, constants, float32(cmp.Or(config.Chi2Max, 25))).Fit(ctx, words)
	if err := errors.Join(err, q.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &StreamResult{
		Events: r.Events, Roads: r.Roads, Combinations: r.Combinations, Tracks: len(r.Tracks),
		Faults: append([]string{}, r.Faults...), Losses: r.Losses, fitted: *r,
	}, nil
}

// WriteCSV writes a row for each track, with its parameters in the constants' own units.
func (r *StreamResult) WriteCSV(path string) error { return prefixed(r.fitted.WriteCSV(path)) }

// WriteWords writes the tracks as the trigger did: seven words each, and a word to end each event.
func (r *StreamResult) WriteWords(path string) error { return prefixed(r.fitted.WriteWords(path)) }
