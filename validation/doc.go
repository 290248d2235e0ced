// Package validation compares tracks, triplets and joined triplets with simulated truth.
//
// Each function judges one event and returns a report of counts. Reports add up over events, and
// the zero report is an empty one. Each states its matching rule and its selection of particles.
//
// Truth may cover only some of an event's hits. Tracks are then judged on those hits alone.
package validation
