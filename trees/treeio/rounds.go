package treeio

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/trees"
)

// Rounds are those from Begin up to End, which is left out.
type Rounds struct{ Begin, End int }

func (r Rounds) String() string { return fmt.Sprintf("%d:%d", r.Begin, r.End) }

// ParseRounds reads "all", "best", "N" for the first N, or "BEGIN:END" as a range of a model's rounds.
func ParseRounds(m *trees.Model, text string) (Rounds, error) {
	switch {
	case text == "all":
		return Rounds{0, m.Rounds()}, nil
	case text == "best" && m.BestRounds() == 0:
		return Rounds{}, fmt.Errorf("%w: the model's file names no best round", backends.ErrConfig)
	case text == "best":
		return Rounds{0, m.BestRounds()}, nil
	}
	first, last, ranged := strings.Cut(text, ":")
	if !ranged {
		first, last = "0", text
	}
	begin, badBegin := strconv.Atoi(first)
	end, badEnd := strconv.Atoi(last)
	if badBegin != nil || badEnd != nil || begin < 0 || end <= begin || end > m.Rounds() {
		return Rounds{}, fmt.Errorf("%w: %.32q is not all, best, a number of rounds, or a range within 0:%d", backends.ErrConfig, text, m.Rounds())
	}
	return Rounds{begin, end}, nil
}

// Of returns the model of these rounds.
func (r Rounds) Of(m *trees.Model) (*trees.Model, error) {
	if r == (Rounds{0, m.Rounds()}) {
		return m, nil
	}
	return m.Slice(r.Begin, r.End)
}
