package detgeom

import (
	"errors"
	"fmt"
)

// The limits of a detector. Lengths end where float32 positions stop resolving a few micrometres.
const (
	minSensitiveLayers = 3
	maxLayers          = 256
	maxLength          = 50_000 // mm
	minRadius          = 0.1    // mm
	minResolution      = 1e-4   // mm
	maxResolution      = 1000   // mm
	maxMaterial        = 10     // radiation lengths
	maxField           = 100    // T
	maxMapAxis         = 2048
	maxMapNodes        = 1 << 17
	minMapStep         = 1e-3 // mm
)

// Validate reports the first thing that makes the detector impossible, or larger than Sagitta's
// limits: 3 sensitive layers at least, 256 layers at most, lengths within 50 m, and a field within
// 100 T whose map has at most 2048 nodes along an axis and 131,072 in all.
//
// The error names the value as a detector file does, with layers counted from 1.
func (d *Detector) Validate() error {
	if d == nil {
		return errors.New("detgeom: the detector is nil")
	}
	var c checker
	c.detector(d)
	if c.problem != nil {
		return fmt.Errorf("detgeom: %s", c.problem)
	}
	return nil
}

// A problem is what is wrong with the value at a key, such as "layer[3].r".
type problem struct{ key, message string }

func (p *problem) String() string { return p.key + " " + p.message }

func item(list string, index int) string { return fmt.Sprintf("%s[%d]", list, index+1) }

// A checker keeps the first problem that it finds.
type checker struct{ problem *problem }

func (c *checker) fail(key, format string, args ...any) {
	if c.problem == nil {
		c.problem = &problem{key, fmt.Sprintf(format, args...)}
	}
}

func (c *checker) within(key string, value, low, high float64, unit string) {
	if !(value >= low && value <= high) {
		c.fail(key, "is %v, but must be from %v to %v%s", value, low, high, unit)
	}
}

func (c *checker) coordinate(key string, value float64) {
	c.within(key, value, -maxLength, maxLength, " mm")
}

func (c *checker) detector(d *Detector) {
	c.coordinate("beam_spot.x", d.BeamSpot.X)
	c.coordinate("beam_spot.y", d.BeamSpot.Y)
	c.coordinate("beam_spot.z", d.BeamSpot.Z)
	c.within("beam_spot.sigma_xy", d.BeamSpot.SigmaXY, 0, maxLength, " mm")
	c.within("beam_spot.sigma_z", d.BeamSpot.SigmaZ, 0, maxLength, " mm")
	c.within("field.bz", d.Field.Bz, -maxField, maxField, " T")
	c.coordinate("field.axis_x", d.Field.AxisX)
	c.coordinate("field.axis_y", d.Field.AxisY)
	c.within("field.uncertainty", d.Field.Uncertainty, 0, maxField, " T")
	if d.Field.Map != nil {
		c.fieldMap(d.Field.Map)
	}
	c.layers(d.Layers)
}

func (c *checker) layers(layers []Layer) {
	if len(layers) > maxLayers {
		c.fail(item("layer", maxLayers), "is one too many: a detector has at most %d layers", maxLayers)
		return
	}
	sensitive := 0
	for i := range layers {
		l, key := &layers[i], item("layer", i)
		c.layer(key, l)
		if !l.Passive {
			sensitive++
		}
		for j := range i {
			if l.competesWith(&layers[j]) {
				c.fail(key, "lies on top of %s, so a hit could belong to either", item("layer", j))
			}
		}
	}
	if sensitive < minSensitiveLayers {
		c.fail("layer", "lists %d sensitive layers, but a track needs at least %d", sensitive, minSensitiveLayers)
	}
}

// competesWith reports whether two layers measure on the same piece of surface.
func (l *Layer) competesWith(other *Layer) bool {
	return !l.Passive && !other.Passive && l.Shape == other.Shape && l.Position == other.Position &&
		l.Min < other.Max && other.Min < l.Max
}

func (c *checker) layer(key string, l *Layer) {
	switch l.Shape {
	case Cylinder:
		c.within(key+".r", l.Position, minRadius, maxLength, " mm")
		c.extent(key+".z", l, -maxLength)
		c.within(key+".thickness", l.Thickness, 0, l.Position, " mm")
	case Disc:
		c.coordinate(key+".z", l.Position)
		c.extent(key+".r", l, 0)
		c.within(key+".thickness", l.Thickness, 0, maxLength, " mm")
	default:
		c.fail(key+".shape", "is %d, but must be Cylinder or Disc", l.Shape)
	}
	finest := minResolution
	if l.Passive {
		finest = 0
	}
	c.within(key+".sigma_rphi", l.SigmaRPhi, finest, maxResolution, " mm")
	c.within(key+".sigma_along", l.SigmaAlong, finest, maxResolution, " mm")
	c.within(key+".material", l.Material, 0, maxMaterial, " radiation lengths")
	c.within(key+".efficiency", l.Efficiency, 0, 1, "")
	c.within(key+".overlap", l.Overlap, 0, 1, "")
	if !l.Passive && l.Efficiency == 0 {
		c.fail(key+".efficiency", "is 0, but a layer that leaves no hits must be marked passive")
	}
}

func (c *checker) extent(key string, l *Layer, lowest float64) {
	c.within(item(key, 0), l.Min, lowest, maxLength, " mm")
	c.within(item(key, 1), l.Max, lowest, maxLength, " mm")
	if !(l.Min < l.Max) {
		c.fail(key, "runs from %v to %v, but must rise", l.Min, l.Max)
	}
}

func (c *checker) fieldMap(m *FieldMap) {
	const key = "field.map"
	c.mapAxis(key+".r", m.R, 0)
	c.mapAxis(key+".z", m.Z, -maxLength)
	if nodes := len(m.R) * len(m.Z); nodes > maxMapNodes {
		c.fail(key, "has %d nodes, but may have at most %d", nodes, maxMapNodes)
	}
	if len(m.Bz) != len(m.Z) {
		c.fail(key+".bz", "has %d rows, but needs one for each of the %d nodes in z", len(m.Bz), len(m.Z))
	}
	for i, row := range m.Bz {
		rowKey := item(key+".bz", i)
		if len(row) != len(m.R) {
			c.fail(rowKey, "has %d values, but needs one for each of the %d nodes in r", len(row), len(m.R))
		}
		for j, bz := range row {
			c.within(item(rowKey, j), bz, -maxField, maxField, " T")
		}
	}
}

func (c *checker) mapAxis(key string, nodes []float64, lowest float64) {
	if len(nodes) < 2 || len(nodes) > maxMapAxis {
		c.fail(key, "has %d nodes, but must have from 2 to %d", len(nodes), maxMapAxis)
		return
	}
	for i, node := range nodes {
		c.within(item(key, i), node, lowest, maxLength, " mm")
		if i > 0 && !(node-nodes[i-1] >= minMapStep) {
			c.fail(item(key, i), "is %v after %v, but nodes must rise by at least %v mm", node, nodes[i-1], minMapStep)
		}
	}
}
