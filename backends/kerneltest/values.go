package kerneltest

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

func heap(bytes int) unsafe.Pointer { return unsafe.Pointer(&make([]uint64, bytes/8+1)[0]) }

// clone copies what a pointer points to, with its slices in memory from allocate.
func clone(pointer any, allocate func(bytes int) unsafe.Pointer) any {
	from := reflect.ValueOf(pointer).Elem()
	to := reflect.New(from.Type())
	to.Elem().Set(from)
	moveSlices(to.Elem(), allocate)
	return to.Interface()
}

func moveSlices(v reflect.Value, allocate func(bytes int) unsafe.Pointer) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			moveSlices(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem(), allocate)
		}
	case reflect.Array:
		for i := range v.Len() {
			moveSlices(v.Index(i), allocate)
		}
	case reflect.Slice:
		element := v.Type().Elem()
		moved := reflect.SliceAt(element, allocate(v.Len()*int(element.Size())), v.Len()).Convert(v.Type())
		reflect.Copy(moved, v)
		v.Set(moved)
	}
}

// difference names the first number in which two values differ.
func difference(got, want reflect.Value) error {
	same := true
	switch got.Kind() {
	case reflect.Pointer:
		return difference(got.Elem(), want.Elem())
	case reflect.Struct:
		for i := range got.NumField() {
			if err := difference(got.Field(i), want.Field(i)); err != nil {
				return fmt.Errorf(".%s%w", got.Type().Field(i).Name, err)
			}
		}
	case reflect.Slice, reflect.Array:
		if got.Len() != want.Len() {
			return fmt.Errorf(" has %d rows, want %d", got.Len(), want.Len())
		}
		for i := range got.Len() {
			if err := difference(got.Index(i), want.Index(i)); err != nil {
				return fmt.Errorf("[%d]%w", i, err)
			}
		}
	case reflect.Float32, reflect.Float64:
		x, y := got.Float(), want.Float()
		same = math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	default:
		same = got.Equal(want)
	}
	if !same {
		return fmt.Errorf(" is %v, want %v", got, want)
	}
	return nil
}
