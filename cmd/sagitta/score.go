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
	minScore      *float64 // nil for no cut
}

func (s *scoreFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.model, "model", "", "score each track with the XGBoost or LightGBM model in `FILE`; 'validate --features' gives its training set")
	flags.Func("min-score", "drop the tracks whose score is below `X`; a classifier's score is its probability, from 0 to 1", func(text string) error {
		v, err := strconv.ParseFloat(text, 64)
		if s.minScore = &v; err != nil || !(math.Abs(v) <= math.MaxFloat64) {
			return errors.New("want a finite number")
		}
		return nil
	})
	flags.StringVar(&s.rounds, "rounds", "all", "use the model's rounds `R`: all, best, the first N, or BEGIN:END; required if training stopped early")
	needs(cmd, "model", "min-score", "rounds")
}

// open returns nil without --model.
func (s *scoreFlags) open(cmd *cobra.Command) (*batch.Scorer, error) {
	if !cmd.Flag("model").Changed {
		return nil, nil
	}
	return batch.NewScorer(s.model, s.minScore, func(m *trees.Model) (treeio.Rounds, error) {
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
