// Package batch simulates, reconstructs and validates many events, from files to files.
//
// Each run holds one event, or one batch of small ones, in memory for each of its workers. It
// stops between files when its context ends, and reports every finished event to a [Progress].
package batch

// Progress is told of each finished event, by one goroutine at a time. The error is that of an event
// which failed without stopping the run.
type Progress func(error)
