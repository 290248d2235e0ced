package pet

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A Single is a photon that a stack saw: its Time in ps, Energy in keV, Stack, and lines X and Y.
type Single = petfile.Single

// RunOptions says what a run gives beside its report. Any field may be left at zero.
type RunOptions struct {
	// Coincidences and Singles are files to write. The singles are those in the energy window.
	Coincidences, Singles string
	// FloodMap is a PNG file in which to draw the singles of FloodStack.
	FloodMap   string
	FloodStack int
	// Truth is a simulation's file of true photons, against which the report gives the accuracy.
	Truth string
	// OnCoincidence gets the coincidences in order of time, one call after another, though not always on
	// the caller's goroutine. An error ends the run.
	OnCoincidence func(first, second Single) error
}

// Run streams hits through the chain, in memory that does not grow with their number. Its results depend
// on neither the backend, the threads nor the way in which the hits are framed. If hits has a Name method,
// as a file does, errors give that name.
//
// Cancelling ctx does not interrupt a read that is waiting.
func (c *Chain) Run(ctx context.Context, hits io.Reader, o RunOptions) (_ *Report, err error) {
	defer prefix(&err)
	start, stages, name := time.Now(), c.stages, "hits"
	switch stacks := len(stages.Corrections); {
	case stacks == 0 || hits == nil:
		return nil, backends.BadSetting("a run needs hits, and a chain made by New")
	case o.FloodStack < 0 || o.FloodStack >= stacks:
		return nil, backends.BadSetting("the flood map's stack, %d, is not from 0 to %d", o.FloodStack, stacks-1)
	case o.FloodMap != "":
		stages.Flood = &petchain.FloodMap{Stack: o.FloodStack}
	}
	paths, inputs := []string{o.Coincidences, o.Singles, o.FloodMap}, []string{o.Truth, c.config.Corrections, c.config.Patterns}
	if file, ok := hits.(interface{ Name() string }); ok {
		name, inputs = file.Name(), append(inputs, file.Name())
	}
	in, err := petfile.NewReader(hits, name, petfile.Hits)
	if err != nil {
		return nil, err
	}
	out := sink{call: o.OnCoincidence}
	if o.Truth != "" {
		f, err := os.Open(o.Truth)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
		truth, err := petfile.NewReader(f, o.Truth, petfile.Singles)
		if err != nil {
			return nil, err
		}
		out.judge = petchain.NewJudge(truth, len(stages.Corrections))
	}
	if err := petfile.Prepare(paths, inputs...); err != nil {
		return nil, err
	}
	var counts petchain.Counts
	err = petfile.WriteTogether(paths, func(w []*bufio.Writer) (err error) {
		out.open(w[0], w[1])
		stages.Emit = out.emit
		if counts, err = stages.Run(ctx, in); err == nil {
			err = out.end(o.Truth)
		}
		if err == nil && stages.Flood != nil {
			err = stages.Flood.Draw(w[2])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return newReport(c.config, len(stages.Corrections), counts, in.Bytes(), time.Since(start), out.judge), nil
}

// A sink hands a run's results to all that want them.
type sink struct {
	pairs, singles *petfile.Writer
	judge          *petchain.Judge
	call           func(first, second Single) error
}

func (s *sink) open(pairs, singles *bufio.Writer) {
	if pairs != nil {
		s.pairs = petfile.NewWriter(pairs, petfile.Coincidences)
	}
	if singles != nil {
		s.singles = petfile.NewWriter(singles, petfile.Singles)
	}
}

func (s *sink) emit(singles, pairs []petfile.Single) (err error) {
	if s.pairs != nil {
		err = s.pairs.Singles(pairs)
	}
	if s.singles != nil {
		err = cmp.Or(err, s.singles.Singles(singles))
	}
	if s.judge != nil {
		err = cmp.Or(err, s.judge.Add(singles, pairs))
	}
	for ; s.call != nil && err == nil && len(pairs) > 0; pairs = pairs[2:] {
		err = s.call(pairs[0], pairs[1])
	}
	return err
}

func (s *sink) end(truth string) (err error) {
	for _, w := range []*petfile.Writer{s.pairs, s.singles} {
		if w != nil {
			err = cmp.Or(err, w.End())
		}
	}
	if s.judge == nil || err != nil {
		return err
	}
	if err := s.judge.End(); err != nil {
		return err
	}
	// By chance alone, a few in a hundred match the truth of another run.
	if j := s.judge; j.Unmatched > j.Matched {
		return fmt.Errorf("%s: has a photon for only %d of %d singles, so it is not these hits' truth", truth, j.Matched, j.Matched+j.Unmatched)
	}
	return nil
}
