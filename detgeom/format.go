package detgeom

import (
	"slices"
	"strings"
)

// formatVersion is the newest version of the file format.
const formatVersion = 1

// decode turns a TOML document into a valid detector.
func decode(document map[string]any) (*Detector, *problem) {
	root := table{checker: &checker{}, values: document}

	// The version comes first: a newer file's keys are not mistakes.
	if !root.has("version") {
		root.fail("version", "is missing; a detector file starts with version = %d", formatVersion)
	}
	switch version := root.integer("version", 0); {
	case version > formatVersion:
		root.fail("version", "is %d, but this Sagitta reads up to version %d; use a newer one", version, formatVersion)
	case version < 1:
		root.fail("version", "is %d, but the first version is 1", version)
	}
	root.allow("version", "name", "beam_spot", "field", "layer")
	root.require("beam_spot", "field")

	d := &Detector{
		Name:     root.text("name"),
		BeamSpot: decodeBeamSpot(root.table("beam_spot")),
		Field:    decodeField(root.table("field")),
	}
	for i, t := range root.tables("layer") {
		d.Layers = append(d.Layers, decodeLayer(t, int32(i+1)))
	}
	root.detector(d)
	if root.problem != nil {
		return nil, root.problem
	}
	return d, nil
}

func decodeBeamSpot(t table) BeamSpot {
	t.allow("x", "y", "z", "sigma_xy", "sigma_z")
	t.require("sigma_z")
	return BeamSpot{
		X: t.number("x", 0), Y: t.number("y", 0), Z: t.number("z", 0),
		SigmaXY: t.number("sigma_xy", 0), SigmaZ: t.number("sigma_z", 0),
	}
}

func decodeField(t table) Field {
	t.allow("bz", "map", "axis_x", "axis_y", "uncertainty")
	if t.has("bz") == t.has("map") {
		t.fail(t.key("bz"), "or else [field.map] must be given, and not both; bz = 0 is no field")
	}
	f := Field{
		Bz: t.number("bz", 0), Uncertainty: t.number("uncertainty", 0),
		AxisX: t.number("axis_x", 0), AxisY: t.number("axis_y", 0),
	}
	if t.has("map") {
		f.Map = decodeFieldMap(t.table("map"))
	}
	return f
}

func decodeFieldMap(t table) *FieldMap {
	t.allow("r", "z", "bz", "mirror")
	t.require("r", "z", "bz")
	m := &FieldMap{R: t.numbers("r"), Z: t.numbers("z"), Bz: t.rows("bz")}
	// Checked before mirroring, while rows are still numbered as in the file.
	t.fieldMap(m)
	if !t.flag("mirror") || t.problem != nil {
		return m
	}
	if m.Z[0] != 0 {
		t.fail(t.key("z"), "must start at 0 in a mirrored map")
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

func decodeLayer(t table, ordinal int32) Layer {
	t.allow("shape", "r", "z", "thickness", "sigma_rphi", "sigma_along", "material", "fixed_material",
		"efficiency", "overlap", "passive", "volume_id", "layer_id")
	t.require("shape", "r", "z")
	l := Layer{
		Thickness:     t.number("thickness", 0),
		SigmaRPhi:     t.number("sigma_rphi", 0),
		SigmaAlong:    t.number("sigma_along", 0),
		Material:      t.number("material", 0),
		FixedMaterial: t.flag("fixed_material"),
		Efficiency:    t.number("efficiency", 1),
		Overlap:       t.number("overlap", 0),
		Passive:       t.flag("passive"),
		VolumeID:      t.integer("volume_id", 0),
		LayerID:       t.integer("layer_id", ordinal),
	}
	if !l.Passive {
		t.require("sigma_rphi", "sigma_along")
	}
	switch shape := t.text("shape"); strings.ToLower(shape) {
	case "cylinder":
		l.Shape = Cylinder
	case "disc", "disk":
		l.Shape = Disc
	default:
		t.fail(t.key("shape"), `is %q, but must be "cylinder" or "disc"`, shape)
	}
	position, extent := l.Shape.axes()
	l.Position = t.number(position, 0)
	if ends := t.numbers(extent); len(ends) == 2 {
		l.Min, l.Max = ends[0], ends[1]
	} else {
		t.fail(t.key(extent), "must be two numbers: [from, to]")
	}
	return l
}

// axes names the keys of a layer's position and of its extent.
func (s Shape) axes() (position, extent string) {
	if s == Disc {
		return "z", "r"
	}
	return "r", "z"
}
