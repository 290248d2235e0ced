package detgeom

import (
	"fmt"
	"sort"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Bounds on a document, which keep the decoder's time and memory small whatever a file holds.
const (
	maxNesting = 8
	maxKeys    = 8192
	maxKeyName = 64
	maxValues  = 2 * maxMapNodes
)

// A lineIndex gives the line of each key of a document, by paths such as "layer[3].r". Items count
// from 1.
type lineIndex map[string]int

// of returns the line of a key, or of the nearest table or list around it, or else 0.
func (x lineIndex) of(key string) int {
	for key != "" && x[key] == 0 {
		key = key[:max(strings.LastIndexAny(key, ".["), 0)]
	}
	return x[key]
}

func subkey(table, name string) string {
	if table == "" {
		return name
	}
	return table + "." + name
}

func item(list string, index int) string { return fmt.Sprintf("%s[%d]", list, index+1) }

// An excess is the place where a document outgrows its bounds.
type excess struct {
	line    int
	message string
}

type indexer struct {
	lines        lineIndex
	newlines     []int // offsets
	line         int   // of the last key or value seen
	keys, values int
	excess       *excess
}

// indexLines finds the line of every key, since the decoder keeps no positions. It stops at a syntax
// error, and leaves that for the decoder to report.
func indexLines(text []byte) (lineIndex, *excess) {
	x := indexer{lines: lineIndex{}}
	for offset, c := range text {
		if c == '\n' {
			x.newlines = append(x.newlines, offset)
		}
	}
	var parser unstable.Parser
	parser.Reset(text)
	table, repeats := "", map[string]int{}
	for x.excess == nil && parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.KeyValue:
			x.keyValue(table, node, 0)
		case unstable.Table:
			table = x.key("", node)
		case unstable.ArrayTable:
			list := x.key("", node)
			table = item(list, repeats[list])
			repeats[list]++
			x.lines[table] = x.line
		}
	}
	return x.lines, x.excess
}

// key records each part of a dotted key, and returns the whole path.
func (x *indexer) key(path string, node *unstable.Node) string {
	for parts, depth := node.Key(), 1; x.excess == nil && parts.Next(); depth++ {
		part := parts.Node()
		x.moveTo(part)
		x.keys++
		x.limit(x.keys, maxKeys, "keys")
		x.limit(depth, maxNesting, "levels of nesting")
		x.limit(len(part.Data), maxKeyName, "characters in a key")
		path = subkey(path, string(part.Data))
		if x.lines[path] == 0 {
			x.lines[path] = x.line
		}
	}
	return path
}

func (x *indexer) keyValue(table string, node *unstable.Node, depth int) {
	x.value(x.key(table, node), node.Value(), depth)
}

// value records what is inside a value, and returns the line on which it starts.
func (x *indexer) value(path string, node *unstable.Node, depth int) (line int) {
	x.moveTo(node)
	line = x.line
	x.values++
	x.limit(x.values, maxValues, "values")
	x.limit(depth, maxNesting, "levels of nesting")
	for children, i := node.Children(), 0; x.excess == nil && children.Next(); i++ {
		if node.Kind == unstable.InlineTable {
			x.keyValue(path, children.Node(), depth+1)
			continue
		}
		key := item(path, i)
		at := x.value(key, children.Node(), depth+1)
		if i == 0 {
			line = at // the parser gives a list no position, so its first item stands for it
		}
		x.lines[key] = at
	}
	return line
}

func (x *indexer) moveTo(node *unstable.Node) {
	if node.Raw.Length > 0 {
		x.line = 1 + sort.SearchInts(x.newlines, int(node.Raw.Offset))
	}
}

func (x *indexer) limit(count, most int, what string) {
	if count > most && x.excess == nil {
		x.excess = &excess{x.line, fmt.Sprintf("more than %d %s", most, what)}
	}
}
