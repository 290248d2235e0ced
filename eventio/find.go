package eventio

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// A Source is where one event is.
type Source struct {
	// ID is the event's number. Reading does not depend on it, so a caller may give another.
	ID uint64
	// Numbered says that the number is the event's own, from its file's name or column, and not just
	// one that was free.
	Numbered bool
	// Index is the event's place in its hits file, from 0.
	Index int
	// Hits, Truth and Particles are paths, which may be the same, and may hold other events too. The
	// last two are empty where the event has no such table.
	Hits, Truth, Particles string

	// collection is nil where the paths say it all.
	collection *collection
	span       span
}

var eventNumber = regexp.MustCompile(`(?i)event[-_]?(\d+)`)

// Find lists the events in any mix of folders, hits files, event prefixes and patterns such as
// "run/*-measurements.csv", by rising number. A file's format is recognised by its contents.
//
// An event's number follows "event" in the name of its hits file, or else is in the file's event_id
// column. Events with neither take the lowest numbers that are free, in the order given. A file
// that is named twice counts once. Two events with one number are an error, since their results
// would overwrite each other, and so is an input that holds no event. A file that cannot be read
// counts as one event, whose Read says why, unless it is the only one.
func Find(inputs ...string) ([]Source, error) { return Layout{}.Find(inputs...) }

// Find is the package's [Find] for files of this layout.
func (l Layout) Find(inputs ...string) ([]Source, error) {
	if err := l.Validate(); err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, errors.New("eventio: no input")
	}
	sources, err := (&shelf{Layout: l}).find(inputs)
	return sources, prefixed(err)
}

func (s *shelf) find(inputs []string) ([]Source, error) {
	var sources, unnumbered []Source
	owner, seen := map[uint64]string{}, map[string]bool{}
	for _, input := range inputs {
		paths, err := hitsFiles(input)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			key := identity(path)
			if seen[key] {
				continue
			}
			seen[key] = true
			events, numbered, err := s.eventsIn(path)
			if err != nil {
				return nil, err
			}
			if !numbered {
				unnumbered = append(unnumbered, events...)
				continue
			}
			for i, e := range events {
				events[i].Numbered = true
				if other, taken := owner[e.ID]; taken {
					return nil, fmt.Errorf("%s and %s are both event %d; renumber one, or run them apart", other, path, e.ID)
				}
				owner[e.ID] = path
			}
			sources = append(sources, events...)
		}
	}
	var free uint64
	for _, e := range unnumbered {
		for owner[free] != "" {
			free++
		}
		e.ID, owner[free] = free, e.Hits
		sources = append(sources, e)
	}
	if c := sources[0].collection; len(sources) == 1 && c != nil && c.err != nil {
		return nil, c.err
	}
	slices.SortFunc(sources, func(a, b Source) int { return cmp.Compare(a.ID, b.ID) })
	return sources, nil
}

// eventsIn lists the events of one hits file, and says whether they have numbers of their own.
func (s *shelf) eventsIn(path string) (events []Source, numbered bool, err error) {
	source := sourceOf(path)
	match := eventNumber.FindStringSubmatch(filepath.Base(path))
	if numbered = match != nil; numbered {
		if source.ID, err = strconv.ParseUint(match[1], 10, 64); err != nil {
			return nil, false, fmt.Errorf("%s: the event number does not fit 64 bits", path)
		}
	}
	c := &collection{shelf: s}
	// A pipe can be read only once.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		c.survey(&source, !numbered || binaryName.MatchString(path))
	}
	if c.hits == nil {
		if c.err != nil || !s.isZero() {
			source.collection, source.span = c, whole
		}
		return []Source{source}, numbered, nil
	}
	byName := numbered && len(c.hits.spans) == 1
	for i, at := range c.hits.spans {
		if source.collection, source.span, source.Index = c, at, i; !byName {
			source.ID = at.id
		}
		events = append(events, source)
	}
	return events, byName || c.hits.numbered, nil
}

// survey looks into a hits file for truth and particles, and for its events if it may have several.
func (c *collection) survey(source *Source, divide bool) {
	if source.Truth != "" && !divide {
		return
	}
	file, err := c.open(source.Hits, hitsRole)
	if err != nil {
		// To ask for its truth is to learn what is wrong with the file, not that it has none.
		if source.Truth = cmp.Or(source.Truth, source.Hits); divide {
			c.err = err
		}
		return
	}
	defer file.Close()
	if source.Truth == "" && file.hasParticleIDs() {
		source.Truth = source.Hits
	}
	if source.Particles == "" && file.Tree() != "" {
		if other, err := c.open(source.Hits, particlesRole); err == nil {
			if other.Close(); other.Tree() != file.Tree() {
				source.Particles = source.Hits
			}
		}
	}
	if divide {
		if c.hits, c.err = file.index(); c.err == nil && c.hits.spans[0] == whole {
			c.hits = nil
		}
	}
}

// identity is the same for every path to one name in one folder. The name itself is not resolved:
// links to one file under several event numbers are several events.
func identity(path string) string {
	dir, name := filepath.Split(path)
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name)
}
