package detgeom

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// TOML returns a commented detector file. If the detector is valid, [Load] gives it back from that.
func (d *Detector) TOML() string {
	var w fileWriter
	w.WriteString("# Lengths are in mm, the field in tesla, and material in radiation lengths at normal incidence.\n")
	w.value("version", strconv.Itoa(formatVersion), "")
	if d.Name != "" {
		w.value("name", quoted(d.Name), "")
	}
	w.WriteString("\n# The Gaussian region in which collisions happen.\n[beam_spot]\n")
	b := d.BeamSpot
	w.number("x", b.X, "")
	w.number("y", b.Y, "")
	w.number("z", b.Z, "")
	w.number("sigma_xy", b.SigmaXY, "")
	w.number("sigma_z", b.SigmaZ, "")
	w.field(&d.Field)
	for i := range d.Layers {
		w.layer(&d.Layers[i], i)
	}
	return w.String()
}

type fileWriter struct{ strings.Builder }

func (w *fileWriter) value(key, value, comment string) {
	if comment == "" {
		fmt.Fprintf(w, "%s = %s\n", key, value)
		return
	}
	fmt.Fprintf(w, "%-24s # %s\n", key+" = "+value, comment)
}

func (w *fileWriter) number(key string, value float64, comment string) {
	w.value(key, spell(value), comment)
}

func (w *fileWriter) field(f *Field) {
	w.WriteString("\n[field]\n")
	if f.Map == nil {
		w.number("bz", f.Bz, "positive charges turn clockwise in a positive field")
	}
	w.number("uncertainty", f.Uncertainty, "how far the true field may lie from this")
	if f.AxisX != 0 || f.AxisY != 0 {
		w.number("axis_x", f.AxisX, "where the map's r is measured from")
		w.number("axis_y", f.AxisY, "")
	}
	if m := f.Map; m != nil {
		fmt.Fprintf(w, "\n# Bz at each r, in a row for each z.\n[field.map]\nr = [%s]\nz = [%s]\nbz = [\n", spell(m.R...), spell(m.Z...))
		for i := range min(len(m.Bz), len(m.Z)) {
			fmt.Fprintf(w, "  [%s], # z = %s\n", spell(m.Bz[i]...), spell(m.Z[i]))
		}
		w.WriteString("]\n")
	}
}

// layer explains the keys of the first one.
func (w *fileWriter) layer(l *Layer, index int) {
	explain := func(text string) string {
		if index > 0 {
			return ""
		}
		return text
	}
	fmt.Fprintf(w, "\n[[layer]] # %d\n", index+1)
	position, extent := l.Shape.axes()
	shape := `"cylinder"`
	if l.Shape == Disc {
		shape = `"disc"`
	}
	w.value("shape", shape, explain(`"cylinder", with r and z = [from, to]; or "disc", with z and r = [from, to]`))
	w.number(position, l.Position, "")
	w.value(extent, "["+spell(l.Min, l.Max)+"]", "")
	w.number("thickness", l.Thickness, explain("the full depth of the shell in which hits lie"))
	w.number("sigma_rphi", l.SigmaRPhi, explain("the resolution along the azimuth"))
	w.number("sigma_along", l.SigmaAlong, explain("the resolution in z on a cylinder, and in r on a disc"))
	w.number("material", l.Material, explain("of one crossing"))
	if l.FixedMaterial {
		w.value("fixed_material", "true", explain("a slanting track meets no more, as in some fast simulations"))
	}
	w.number("efficiency", l.Efficiency, explain("the chance that a crossing leaves a hit"))
	w.number("overlap", l.Overlap, explain("the chance that it then leaves a second"))
	if l.Passive {
		w.value("passive", "true", explain("material without sensors"))
	}
	w.number("volume_id", float64(l.VolumeID), explain("labels; hits are placed by their position"))
	w.number("layer_id", float64(l.LayerID), "")
}

// spell gives the shortest digits that read back the same.
func spell(values ...float64) string {
	words := make([]string, len(values))
	for i, v := range values {
		if v == 0 {
			v = 0 // not -0
		}
		words[i] = strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strings.Join(words, ", ")
}

// quoted is a TOML string, which knows fewer escapes than Go's.
func quoted(text string) string {
	var b strings.Builder
	for _, c := range text {
		if c == '"' || c == '\\' || unicode.IsControl(c) {
			fmt.Fprintf(&b, `\u%04X`, c)
		} else {
			b.WriteRune(c)
		}
	}
	return `"` + b.String() + `"`
}
