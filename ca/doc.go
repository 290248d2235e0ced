// Package ca joins triplets into chains by a cellular automaton.
//
// An [Automaton] takes a list of triplets. Two join if the outer two hits of one are the inner two of
// the other, and their momenta agree. Sharing a segment, they then agree in direction too. In each
// round every triplet adds to its own score the best of its outer neighbours'. It gives the joins and
// the scores, of which the start of a long, clean chain has the highest.
package ca
