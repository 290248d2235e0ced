package detgeom

import (
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/tomltext"
)

// formatVersion is the newest version of the file format.
const formatVersion = 1

// A document is a detector file as it is written.
type document struct {
	Version  float64 `toml:"version"`
	Name     string  `toml:"name"`
	BeamSpot struct {
		X       float64 `toml:"x"`
		Y       float64 `toml:"y"`
		Z       float64 `toml:"z"`
		SigmaXY float64 `toml:"sigma_xy"`
		SigmaZ  float64 `toml:"sigma_z"`
	} `toml:"beam_spot"`
	Field struct {
		Bz          float64  `toml:"bz"`
		Map         mapTable `toml:"map"`
		AxisX       float64  `toml:"axis_x"`
		AxisY       float64  `toml:"axis_y"`
		Uncertainty float64  `toml:"uncertainty"`
	} `toml:"field"`
	Layers []layerTable `toml:"layer"`
}

type mapTable struct {
	R      []float64   `toml:"r"`
	Z      []float64   `toml:"z"`
	Bz     [][]float64 `toml:"bz"`
	Mirror bool        `toml:"mirror"`
}

// By the shape, one of r and z is a number and the other a list. The ids may be 8, 8.0 or 0x8.
type layerTable struct {
	Shape         string  `toml:"shape"`
	R             any     `toml:"r"`
	Z             any     `toml:"z"`
	Thickness     float64 `toml:"thickness"`
	SigmaRPhi     float64 `toml:"sigma_rphi"`
	SigmaAlong    float64 `toml:"sigma_along"`
	Material      float64 `toml:"material"`
	FixedMaterial bool    `toml:"fixed_material"`
	Efficiency    any     `toml:"efficiency"`
	Overlap       float64 `toml:"overlap"`
	Passive       bool    `toml:"passive"`
	VolumeID      any     `toml:"volume_id"`
	LayerID       any     `toml:"layer_id"`
}

// A decoder turns a document into a detector, which is valid unless the checker has a problem.
type decoder struct {
	checker
	file *tomltext.File
}

func partsOf(key string) []string {
	return strings.FieldsFunc(key, func(c rune) bool { return strings.ContainsRune(".[]", c) })
}

func (c *decoder) require(keys ...string) {
	for _, key := range keys {
		if !c.file.Has(partsOf(key)...) {
			c.fail(key, "is missing")
		}
	}
}

func (c *decoder) decode(doc *document) *Detector {
	if !c.file.Has("version") {
		c.fail("version", "is missing; a detector file starts with version = %d", formatVersion)
	} else if doc.Version != formatVersion {
		c.fail("version", "is %v, but the first version is 1", doc.Version)
	}
	c.require("beam_spot", "field", "beam_spot.sigma_z")
	f, mapped := &doc.Field, c.file.Has("field", "map")
	d := &Detector{
		Name: doc.Name, BeamSpot: BeamSpot(doc.BeamSpot),
		Field: Field{Bz: f.Bz, AxisX: f.AxisX, AxisY: f.AxisY, Uncertainty: f.Uncertainty},
	}
	if c.file.Has("field", "bz") == mapped {
		c.fail("field.bz", "or else [field.map] must be given, and not both; bz = 0 is no field")
	}
	if mapped {
		d.Field.Map = c.decodeMap(&f.Map)
	}
	for i := range doc.Layers {
		d.Layers = append(d.Layers, c.decodeLayer(i, &doc.Layers[i]))
	}
	c.detector(d)
	return d
}

func (c *decoder) decodeMap(t *mapTable) *FieldMap {
	c.require("field.map.r", "field.map.z", "field.map.bz")
	m := &FieldMap{R: t.R, Z: t.Z, Bz: t.Bz}
	// Checked before mirroring, while rows are still numbered as in the file.
	c.fieldMap(m)
	if !t.Mirror || c.problem != nil {
		return m
	}
	if m.Z[0] != 0 {
		c.fail("field.map.z", "must start at 0 in a mirrored map")
	}
	whole := &FieldMap{R: m.R}
	for i := len(m.Z) - 1; i > 0; i-- {
		whole.Z = append(whole.Z, -m.Z[i])
		whole.Bz = append(whole.Bz, slices.Clone(m.Bz[i]))
	}
	whole.Z = append(whole.Z, m.Z...)
	whole.Bz = append(whole.Bz, m.Bz...)
	return whole
}

func (c *decoder) decodeLayer(index int, t *layerTable) Layer {
	key := item("layer", index) + "."
	c.require(key+"shape", key+"r", key+"z")
	if !t.Passive {
		c.require(key+"sigma_rphi", key+"sigma_along")
	}
	l := Layer{
		Thickness: t.Thickness, SigmaRPhi: t.SigmaRPhi, SigmaAlong: t.SigmaAlong, Material: t.Material,
		FixedMaterial: t.FixedMaterial, Efficiency: c.number(key+"efficiency", t.Efficiency, 1), Overlap: t.Overlap, Passive: t.Passive,
		VolumeID: c.id(key+"volume_id", t.VolumeID, 0), LayerID: c.id(key+"layer_id", t.LayerID, index+1),
	}
	switch strings.ToLower(t.Shape) {
	case "cylinder":
		l.Shape = Cylinder
	case "disc", "disk":
		l.Shape = Disc
	default:
		c.fail(key+"shape", `is %q, but must be "cylinder" or "disc"`, t.Shape)
	}
	position, extent := l.Shape.axes()
	values := map[string]any{"r": t.R, "z": t.Z}
	l.Position = c.number(key+position, values[position], 0)
	if ends, _ := values[extent].([]any); len(ends) == 2 {
		l.Min, l.Max = c.number(item(key+extent, 0), ends[0], 0), c.number(item(key+extent, 1), ends[1], 0)
	} else {
		c.fail(key+extent, "must be two numbers: [from, to]")
	}
	return l
}

func (c *decoder) number(key string, value any, fallback float64) float64 {
	switch n := value.(type) {
	case float64:
		return n
	case int64:
		return float64(n)
	case nil:
	default:
		c.fail(key, "must be a number, without quotes")
	}
	return fallback
}

func (c *decoder) id(key string, value any, fallback int) int32 {
	n := c.number(key, value, float64(fallback))
	if !(n == math.Trunc(n) && n >= 0 && n <= math.MaxInt32) {
		c.fail(key, "is %v, but must be a whole number from 0 to %d", n, math.MaxInt32)
	}
	return int32(n)
}

// axes names the keys of a layer's position and of its extent.
func (s Shape) axes() (position, extent string) {
	if s == Disc {
		return "z", "r"
	}
	return "r", "z"
}
