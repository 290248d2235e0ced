// Package dylib loads C libraries at run time, without cgo. A library is never unloaded.
package dylib

import (
	"fmt"
	"reflect"
	"strings"
)

// A Library is one that has been loaded.
type Library struct{ handle uintptr }

// Symbols lists the names in a field's tag `c:"NAME,..."`, newest version first.
func Symbols(field reflect.StructField) []string { return strings.Split(field.Tag.Get("c"), ",") }

// Bind sets each function in the struct that table points to, to the first of its [Symbols] that
// the library has.
func (l Library) Bind(table any) error {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		var address uintptr
		var err error
		for _, name := range Symbols(field) {
			if address, err = l.Symbol(name); err == nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("it lacks a function: %w", err)
		}
		register(value.Addr().Interface(), address)
	}
	return nil
}

// CString is s as C has it.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// GoString is the text in a buffer that C has filled.
func GoString(buffer []byte) string {
	text, _, _ := strings.Cut(string(buffer), "\x00")
	return strings.TrimSpace(text)
}
