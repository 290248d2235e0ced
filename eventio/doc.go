// Package eventio reads and writes events and results as CSV files in TrackML's layout.
//
// An event is up to three files that share a prefix: PREFIX-hits.csv, PREFIX-truth.csv and
// PREFIX-particles.csv, each plain or gzipped. Columns are matched by name. A row that cannot be
// read exactly is an error that names its file, line and column. Every file is written under a
// temporary name and then renamed, so no reader meets half of one.
package eventio
