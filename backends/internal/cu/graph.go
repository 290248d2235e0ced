package cu

import (
	"errors"
	"fmt"
	"slices"
)

// Every event runs the same few hundred kernels, and the driver takes longer to launch one than
// the GPU takes to run most of them. So a sequence of kernels that a stream has seen before goes
// as one graph, in which only the launches whose size or arguments have changed are set again.
const (
	leastInGraph = 8
	mostHeld     = 4096
	// mostKnown leaves room for an event's sequences at several sizes, which differ in their sorts' passes.
	mostKnown = 32
)

// A graph is a chain of kernel nodes.
type graph struct {
	sequence        // as its nodes were last set
	template handle // owns the nodes; zero until the sequence comes a second time
	exec     handle
	nodes    []handle
}

// recall returns the graph of the kernels that are held, and whether they have come before.
func (s *stream) recall() (g *graph, seen bool) {
	i := slices.IndexFunc(s.known, func(g *graph) bool {
		return slices.EqualFunc(g.launches, s.held.launches, func(a, b launch) bool { return a.function == b.function })
	})
	if seen = i >= 0; !seen {
		i = len(s.known)
		s.known = append(s.known, &graph{sequence: sequence{launches: slices.Clone(s.held.launches)}})
	}
	g = s.known[i]
	copy(s.known[1:], s.known[:i])
	s.known[0] = g
	return g, seen
}

// forget destroys the graphs that have gone unused longest. It follows a wait, so none is running.
func (s *stream) forget() (err error) {
	for len(s.known) > mostKnown {
		last := len(s.known) - 1
		err = errors.Join(err, s.destroy(s.known[last]))
		s.known = slices.Delete(s.known, last, last+1)
	}
	return err
}

// replay launches the kernels that are held, as a graph.
func (s *stream) replay(g *graph) error {
	prepare := s.update
	if g.exec == 0 {
		prepare = s.instantiate
	}
	if err := prepare(g); err != nil {
		err = fmt.Errorf("%w (%s=0 launches without graphs)", err, GraphsVariable)
		return errors.Join(err, s.destroy(g)) // it may be half set
	}
	g.launches, g.args = append(g.launches[:0], s.held.launches...), append(g.args[:0], s.held.args...)
	return s.check("cuGraphLaunch", s.GraphLaunch(g.exec, s.handle))
}

func (s *stream) instantiate(g *graph) error {
	var template, exec handle
	if err := s.check("cuGraphCreate", s.GraphCreate(&template, 0)); err != nil {
		return err
	}
	g.template, g.nodes = template, make([]handle, len(s.held.launches))
	var previous *handle
	for i := range g.nodes {
		p := s.describe(&s.held.launches[i])
		if err := s.check("cuGraphAddKernelNode", s.GraphAddKernelNode(&g.nodes[i], template, previous, uint64(min(i, 1)), &p)); err != nil {
			return err
		}
		previous = &g.nodes[i]
	}
	if err := s.check("cuGraphInstantiate", s.GraphInstantiate(&exec, template, 0)); err != nil {
		return err
	}
	g.exec = exec
	return nil
}

// update does not affect launches of the graph that are already queued.
func (s *stream) update(g *graph) error {
	for i := range g.nodes {
		l := &s.held.launches[i]
		if *l == g.launches[i] && slices.Equal(s.held.args[l.begin:l.end], g.args[l.begin:l.end]) {
			continue
		}
		p := s.describe(l)
		if err := s.check("cuGraphExecKernelNodeSetParams", s.GraphExecKernelNodeSetParams(g.exec, g.nodes[i], &p)); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) destroy(g *graph) (err error) {
	if g.exec != 0 {
		err = s.check("cuGraphExecDestroy", s.GraphExecDestroy(g.exec))
	}
	if g.template != 0 {
		err = errors.Join(err, s.check("cuGraphDestroy", s.GraphDestroy(g.template)))
	}
	g.exec, g.template = 0, 0
	return err
}
