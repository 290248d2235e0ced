// Package seeding thins triplets to seeds. One track leaves many triplets, along its length and where
// modules overlap, and chance leaves more. Their scores decide, in one of two ways.
//
// A [Picker] serves reconstruction, where one seed for each track is enough. It takes triplets and the
// automaton's scores. Each hit votes for the best triplet that it is on, and it gives those with
// enough votes.
//
// A [Seeder] serves another program's track finder, which wants several chances at each track. It takes
// an event's hits, finds their triplets, and drops those whose hits have a much likelier use. It gives
// the best that is left around each middle hit, with the parameters of its helix.
package seeding
