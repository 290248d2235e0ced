package calo_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/calo"

	"golang.org/x/text/encoding/unicode"
)

const samplePath = "testdata/geometry-v1.json"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func load(t testing.TB, name string) *calo.Geometry {
	g, err := calo.LoadGeometry(name)
	must(t, err)
	return g
}

func cellsOf(g *calo.Geometry) (cells []calo.Cell) {
	for i := range g.Len() {
		cells = append(cells, g.Cell(i))
	}
	return cells
}

func TestVersion1OpensAndSurvivesSaving(t *testing.T) {
	g := load(t, samplePath)
	want := calo.Cell{ID: 21, X: 1800, Z: -60, Depth: 400, Noise: 0.2, NoPeak: true, Neighbours: []uint64{11, 12}}
	if g.Len() != 5 || !reflect.DeepEqual(g.Cell(4), want) {
		t.Errorf("got %+v", cellsOf(g))
	}
	path := filepath.Join(t.TempDir(), "saved.json")
	must(t, g.Save(path))
	if again := cellsOf(load(t, path)); !reflect.DeepEqual(again, cellsOf(g)) {
		t.Errorf("saved as %+v", again)
	}
}

func TestGeometryInUTF16(t *testing.T) {
	text, err := os.ReadFile(samplePath)
	must(t, err)
	text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	must(t, err)
	path := filepath.Join(t.TempDir(), "wide.json")
	must(t, os.WriteFile(path, text, 0o666))
	if got := cellsOf(load(t, path)); !reflect.DeepEqual(got, cellsOf(load(t, samplePath))) {
		t.Errorf("got %+v", got)
	}
}

func TestBadGeometryFiles(t *testing.T) {
	good, err := os.ReadFile(samplePath)
	must(t, err)
	for _, c := range [][3]string{
		{`"format_version": 1`, `"format_version": 2`, ".json:1: format_version is 2"},
		{`"format_version": 1,`, ``, `.json:1: want an object with "format_version"`},
		{`"comment"`, `"remark"`, `.json:3: key "remark"`},
		{`"id": 14`, `"id": 13`, ".json:8: cell 13 is listed twice"},
		{`"id": 14`, `"id": -14`, ".json:8: a cell's id cannot be number -14"},
		{`0.2`, `0`, ".json:9: cell 21: noise must be above 0"},
		{`0.2`, `-1`, ".json:9: cell 21: noise must be above 0"},
		{`0.2`, `1e99`, ".json:9: a cell's noise cannot be"},
		{`0.2`, `NaN`, ".json:9: not JSON"},
		{`"noise": 0.2,`, ``, ".json:9: a cell needs all of"},
		{`"no_peak"`, `"nopeak"`, `.json:9: json: unknown field "nopeak"`},
		{`"x": 1800`, `"x": 0`, ".json:9: cell 21: position (0, 0, -60) is on the z axis"},
		{`[13]`, `[]`, ".json:7: cell 13 lists 14 as a neighbour, but 14 does not list 13"},
		{`[13]`, `[13, 15]`, ".json:8: cell 14: neighbour 15 is an unknown cell"},
		{`[13]`, `[13, 13]`, "neighbour 13 is listed twice"},
		{`[13]`, `[13, 14]`, "neighbour 14 is the cell itself"},
		{`[13]`, `[13, null]`, "cannot be null"},
		{"  ]\n}", ``, "not JSON"},
		{string(good), ``, "not JSON"},
		{string(good), `{"format_version": 1, "cells": []}`, "cells, not 0"},
		{string(good), `{"format_version": 1, "cells": {}}`, "want one list"},
	} {
		path := filepath.Join(t.TempDir(), "bad.json")
		must(t, os.WriteFile(path, []byte(strings.Replace(string(good), c[0], c[1], 1)), 0o666))
		_, err := calo.LoadGeometry(path)
		checkError(t, err, c[2])
		checkError(t, err, path)
	}
}

func TestNewGeometryRefusesNaN(t *testing.T) {
	nan := float32(math.NaN())
	_, err := calo.NewGeometry([]calo.Cell{{X: 1, Noise: nan}})
	checkError(t, err, "noise")
	_, err = calo.NewGeometry([]calo.Cell{{X: nan, Noise: 1}})
	checkError(t, err, "position")
}
