package detgeom

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// A table reads typed values from one TOML table. After a problem it returns zeros, and the checker
// keeps the first, so that the caller can read on and look once.
type table struct {
	*checker
	path   string
	values map[string]any
}

func (t table) key(name string) string { return subkey(t.path, name) }

func (t table) has(name string) bool { return t.values[name] != nil }

// allow refuses all keys but these, as a misspelt one would silently leave a default in place.
func (t table) allow(names ...string) {
	for _, name := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(names, name) {
			t.fail(t.key(name), "is an unknown key; the keys here are %s", strings.Join(names, ", "))
		}
	}
}

func (t table) require(names ...string) {
	for _, name := range names {
		if !t.has(name) {
			t.fail(t.key(name), "is missing")
		}
	}
}

// typed returns a key's value, or the zero value where there is no such key.
func typed[T any](t table, name, kind string) T {
	value, ok := t.values[name].(T)
	if !ok && t.has(name) {
		t.fail(t.key(name), "must be %s", kind)
	}
	return value
}

func (t table) text(name string) string { return typed[string](t, name, "text in quotes") }

func (t table) flag(name string) bool { return typed[bool](t, name, "true or false") }

func (t table) table(name string) table {
	return table{t.checker, t.key(name), typed[map[string]any](t, name, "a table: ["+t.key(name)+"]")}
}

func (t table) tables(name string) []table {
	var tables []table
	for i, value := range typed[[]any](t, name, "a list of tables, each headed [["+name+"]]") {
		key := item(t.key(name), i)
		values, ok := value.(map[string]any)
		if !ok {
			t.fail(key, "must be a table")
		}
		tables = append(tables, table{t.checker, key, values})
	}
	return tables
}

func (t table) number(name string, fallback float64) float64 {
	if !t.has(name) {
		return fallback
	}
	return t.asNumber(t.key(name), t.values[name])
}

func (t table) integer(name string, fallback int32) int32 {
	n := t.number(name, float64(fallback))
	if !(n == math.Trunc(n) && n >= 0 && n <= math.MaxInt32) {
		t.fail(t.key(name), "is %v, but must be a whole number from 0 to %d", n, math.MaxInt32)
		return 0
	}
	return int32(n)
}

func (t table) numbers(name string) []float64 { return t.asNumbers(t.key(name), t.values[name]) }

func (t table) rows(name string) [][]float64 {
	var rows [][]float64
	for i, value := range typed[[]any](t, name, "a list of rows of numbers") {
		rows = append(rows, t.asNumbers(item(t.key(name), i), value))
	}
	return rows
}

func (t table) asNumber(key string, value any) float64 {
	switch n := value.(type) {
	case float64:
		return n
	case int64:
		return float64(n)
	case string:
		t.fail(key, "must be a number, without quotes")
	}
	t.fail(key, "must be a number")
	return 0
}

func (t table) asNumbers(key string, value any) []float64 {
	list, ok := value.([]any)
	if !ok {
		t.fail(key, "must be a list of numbers, such as [0, 100]")
	}
	numbers := make([]float64, len(list))
	for i, value := range list {
		numbers[i] = t.asNumber(item(key, i), value)
	}
	return numbers
}
