package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/internal/batch"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

// scoreFlags are what reconstruct and submit need for --model.
type scoreFlags struct {
	model, rounds string
	minScore      optionalNumber
}

func (s *scoreFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.model, "model", "", "score each track with the XGBoost or LightGBM model in `FILE`; 'validate --features' gives its training set")
	flags.Var(&s.minScore, "min-score", "drop the tracks whose score is below `X`; a classifier's score is its probability, from 0 to 1")
	flags.StringVar(&s.rounds, "rounds", "all", "use the model's rounds `R`: all, best, the first N, or BEGIN:END; required if training stopped early")
	needs(cmd, "model", "min-score", "rounds")
}

// open returns nil without --model.
func (s *scoreFlags) open(cmd *cobra.Command) (*batch.Scorer, error) {
	if !cmd.Flag("model").Changed {
		return nil, nil
	}
	return batch.NewScorer(s.model, s.minScore.value, func(m *trees.Model) (treeio.Rounds, error) {
		// XGBoost's own interfaces differ in their default, and a cut tuned with one drops other tracks with the other.
		if best := m.BestRounds(); best > 0 && best < m.Rounds() && !cmd.Flag("rounds").Changed {
			return treeio.Rounds{}, usagef("training stopped early, and was best after %d of %d rounds: give --rounds best or --rounds all",
				best, m.Rounds())
		}
		rounds, err := treeio.ParseRounds(m, s.rounds)
		if err != nil {
			return rounds, fmt.Errorf("--rounds: %w", err)
		}
		return rounds, nil
	})
}

// An optionalNumber is a flag for any finite number, whose value is nil until it is given.
type optionalNumber struct{ value *float64 }

func (n *optionalNumber) Set(text string) error {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(v) <= math.MaxFloat64) {
		return errors.New("want a finite number")
	}
	n.value = &v
	return nil
}

func (*optionalNumber) String() string { return "" }

func (*optionalNumber) Type() string { return "number" }
