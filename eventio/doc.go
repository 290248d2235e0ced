// Package eventio reads events and writes results.
//
// It reads CSV files in TrackML's and ACTS's layouts, or with any columns for x, y and z, each plain
// or packed by gzip or bzip2. ROOT and Parquet files need an import each, since most programs can do without:
//
//	import (
//		_ "github.com/sagitta-hep/sagitta/eventio/parquetio"
//		_ "github.com/sagitta-hep/sagitta/eventio/rootio"
//	)
//
// [Find] lists events, and each [Source] reads one. Columns are matched by name, or by a [Layout].
// A row that cannot be read exactly is an error that names its file, place and column. Every file
// is written under a temporary name and then renamed, so no reader meets half of one.
package eventio
