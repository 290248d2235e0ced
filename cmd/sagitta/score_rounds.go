package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/trees"
)

// A roundRange is the flag --rounds: all, best or BEGIN:END. Its text is empty until it is given.
type roundRange struct {
	text       string
	begin, end int
}

func (r *roundRange) Set(text string) error {
	if *r = (roundRange{text: text}); text == "all" || text == "best" {
		return nil
	}
	before, after, _ := strings.Cut(text, ":")
	begin, badBegin := strconv.ParseUint(before, 10, 31)
	end, badEnd := strconv.ParseUint(after, 10, 31)
	if badBegin != nil || badEnd != nil || begin >= end {
		return errors.New("want all, best or BEGIN:END, such as 0:50")
	}
	r.begin, r.end = int(begin), int(end)
	return nil
}

func (r *roundRange) String() string { return r.text }

func (*roundRange) Type() string { return "range" }

// of has no default for a model that was stopped early, as XGBoost's own interfaces disagree on it.
func (r *roundRange) of(m *trees.Model) (begin, end int, err error) {
	best, all := m.BestRounds(), m.Rounds()
	switch {
	case r.text == "" && best > 0 && best < all:
		return 0, 0, usagef("training stopped early, at %d of the model's %d rounds: give --rounds best, all or BEGIN:END", best, all)
	case r.text == "best" && best == 0:
		return 0, 0, usagef("--rounds is best, but the model does not say which that is")
	case r.text == "best":
		return 0, best, nil
	case r.end > all:
		return 0, 0, usagef("--rounds is %s, but the model has 0:%d", r.text, all)
	case r.end > 0:
		return r.begin, r.end, nil
	}
	return 0, all, nil
}
