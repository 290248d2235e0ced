// Package table reads tables of numbers into columns, and writes columns as tables. A file is
// delimited text, plain or packed by gzip or bzip2, or is in a binary format that is registered with columnar.
//
// Columns are matched by name, without regard to case, and the others are skipped. The delimiter is
// whichever of comma, semicolon, tab, bar or blanks makes a header of the names that were asked
// for; lines above that header are taken as a title. The decimal mark is a point or a comma, and
// the same throughout a file, so that a thousands separator cannot be mistaken for one.
//
// One rule says which column numbers a table's events. [Sheet.Index] divides a table by it, so that
// events can be read in any order, and [Sheet.Group] does so in memory, for rows in any order.
//
// What cannot be read exactly is an error that names the file, the line and the column.
package table

// These limits bound the time and memory that any file can cost.
const (
	maxLineBytes = 1 << 20
	maxRows      = 20_000_000
	maxFileBytes = 2 << 30 // after decompression
	// Beyond its first bombBytes, packed text may be maxPackRatio times its stored size. Tables of
	// measurements come to less than 10.
	bombBytes, maxPackRatio = 32 << 20, 100
	// maxBlankRun admits a spreadsheet that saved all of its 2^20 rows.
	maxBlankRun   = 1 << 21
	maxTitleLines = 100
	// maxQuotedLines is the most line breaks that the quoted fields of one row may hold.
	maxQuotedLines = 100
	// maxEvents bounds the memory of an index.
	maxEvents = 1 << 20
)
