package calo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/calo/internal/topo"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	formatVersion = 1
	maxFileBytes  = 1 << 29
	maxCellBytes  = 1 << 20
)

// fileCell has pointers for what must not be left out.
type fileCell struct {
	ID         *uint64   `json:"id"`
	X          *float32  `json:"x"`
	Y          *float32  `json:"y"`
	Z          *float32  `json:"z"`
	Depth      float32   `json:"depth"`
	Noise      *float32  `json:"noise"`
	NoPeak     bool      `json:"no_peak,omitempty"`
	Neighbours []*uint64 `json:"neighbours"`
}

// Builtins lists the names of the built-in geometries.
func Builtins() []string { return []string{topo.ATLASName, topo.CMSName} }

// LoadGeometry returns the built-in "cms-ecal-barrel" or "atlas-like", or else reads the JSON file of
// that name, which docs/companions/calo.md describes. If there is none, the error matches [fs.ErrNotExist],
// and for a bare word also [backends.ErrConfig].
func LoadGeometry(name string) (*Geometry, error) {
	if c := topo.Builtin(name); c != nil {
		return &Geometry{cells: c.Geometry, builtin: c}, nil
	}
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("geometry %q is not %s or %s, and as a file: %w", name, topo.CMSName, topo.ATLASName, err)
		if filepath.Base(name) == name && filepath.Ext(name) == "" {
			err = fmt.Errorf("%w: %w", backends.ErrConfig, err)
		}
	}
	if err != nil {
		return nil, prefixed(err)
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, prefixed(err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("calo: %s: larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	r := &geometryReader{text: text}
	g, err := r.read()
	if err != nil {
		return nil, fmt.Errorf("calo: %s:%d: %w", name, r.line(), err)
	}
	return g, nil
}

// A geometryReader takes a file cell by cell, so that an error can name a line.
type geometryReader struct {
	*json.Decoder
	text   []byte
	at     int64 // the offset of what is being read
	cells  []Cell
	starts []int64
}

func (r *geometryReader) line() int {
	rest := bytes.TrimLeft(r.text[r.at:], ", \t\r\n")
	return 1 + bytes.Count(r.text[:len(r.text)-len(rest)], []byte("\n"))
}

func (r *geometryReader) read() (*Geometry, error) {
	// This first pass also checks the syntax, and that nothing follows the object.
	var head struct {
		Version *int `json:"format_version"`
	}
	err := json.Unmarshal(r.text, &head)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		r.at = max(syntax.Offset-1, 0)
		return nil, fmt.Errorf("not JSON in UTF-8: %w", err)
	}
	if err != nil || head.Version == nil {
		return nil, fmt.Errorf(`want an object with "format_version": %d, as a whole number without point or quotes, and "cells"`, formatVersion)
	}
	if *head.Version != formatVersion {
		return nil, fmt.Errorf("format_version is %d, and this release reads only %d", *head.Version, formatVersion)
	}
	r.Decoder = json.NewDecoder(bytes.NewReader(r.text))
	for _, err = r.Token(); err == nil && r.More(); {
		err = r.readKey()
	}
	if err != nil {
		return nil, err
	}
	g, cell, err := newGeometry(r.cells)
	if cell >= 0 {
		r.at = r.starts[cell]
	}
	return g, err
}

func (r *geometryReader) readKey() error {
	r.at = r.InputOffset()
	key, err := r.Token()
	switch {
	case err != nil:
		return err
	case key == "format_version" || key == "comment":
		return r.Decode(new(json.RawMessage))
	case key != "cells":
		return fmt.Errorf("key %.40q is not one of format_version, comment and cells", key)
	}
	if open, err := r.Token(); err != nil || open != json.Delim('[') || r.cells != nil {
		return errors.New(`want one list of "cells"`)
	}
	for listed := 0; r.More(); {
		r.at = r.InputOffset()
		c, err := r.readCell()
		if err != nil {
			return err
		}
		if listed += len(c.Neighbours); len(r.cells) == topo.MaxCells || listed > maxListed {
			return fmt.Errorf("more than the limit of %d cells, or of %d neighbours in all", topo.MaxCells, maxListed)
		}
		r.cells, r.starts = append(r.cells, c), append(r.starts, r.at)
	}
	_, err = r.Token()
	return err
}

func (r *geometryReader) readCell() (Cell, error) {
	var text json.RawMessage
	if err := r.Decode(&text); err != nil || len(text) > maxCellBytes {
		return Cell{}, fmt.Errorf("a cell takes more than the limit of %d bytes", maxCellBytes)
	}
	var f fileCell
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&f)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Cell{}, fmt.Errorf("%s cannot be %.40s", strings.TrimSpace("a cell's "+wrong.Field), wrong.Value)
	} else if err != nil {
		return Cell{}, err
	}
	if f.ID == nil || f.X == nil || f.Y == nil || f.Z == nil || f.Noise == nil || f.Neighbours == nil {
		return Cell{}, errors.New("a cell needs all of id, x, y, z, noise and neighbours")
	}
	c := Cell{ID: *f.ID, X: *f.X, Y: *f.Y, Z: *f.Z, Depth: f.Depth, Noise: *f.Noise, NoPeak: f.NoPeak}
	for _, id := range f.Neighbours {
		if id == nil {
			return Cell{}, fmt.Errorf("cell %d: a neighbour cannot be null", c.ID)
		}
		c.Neighbours = append(c.Neighbours, *id)
	}
	return c, nil
}

// Save writes the file that [LoadGeometry] reads, whole or not at all.
func (g *Geometry) Save(path string) error {
	if g.Len() == 0 {
		return errNoGeometry
	}
	return prefixed(atomicfile.Write(path, func(w *bufio.Writer) error {
		fmt.Fprintf(w, `{"format_version": %d, "cells": [`, formatVersion)
		separator := "\n"
		for i := range g.Len() {
			c := g.Cell(i)
			f := fileCell{&c.ID, &c.X, &c.Y, &c.Z, c.Depth, &c.Noise, c.NoPeak, []*uint64{}}
			for k := range c.Neighbours {
				f.Neighbours = append(f.Neighbours, &c.Neighbours[k])
			}
			line, err := json.Marshal(f)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "%s%s", separator, line)
			separator = ",\n"
		}
		fmt.Fprint(w, "\n]}\n")
		return nil
	}))
}
