package cdf

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Constants are those of one wedge.
type Constants struct {
	wedge   int32
	barrels uint32 // a bit for each half-barrel that has constants
	// sets has a fit for each half-barrel and each silicon layer left out.
	sets [halfBarrels * siliconLayers]linearFit
	// steps are the parameters' units in packed words.
	steps [halfBarrels * siliconLayers][parameters]float32
}

var (
	constantsName = regexp.MustCompile(`(?:w(\d+))?z(\d)\.fcon$`)
	// layerSets are indexed by the layer that they leave out.
	layerSets = []string{"2345F", "1345F", "1245F", "1235F", "1234F"}
)

// ReadConstants reads the files *wWzN.fcon of a folder, for wedge W and half-barrel N. A wedge that
// is not negative picks among several, or stands in for names that give none.
func ReadConstants(dir string, wedge int) (*Constants, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	c := &Constants{wedge: int32(wedge)}
	for _, entry := range entries {
		name, path := constantsName.FindStringSubmatch(entry.Name()), filepath.Join(dir, entry.Name())
		if name == nil || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		named, err := strconv.Atoi(name[1])
		barrel := int(name[2][0] - '0')
		switch {
		case wedge >= 0 && err == nil && named != wedge:
			continue
		case wedge < 0 && (err != nil || named >= wedges):
			return nil, fmt.Errorf("%s: the name gives no wedge from 0 to %d, as w6z0.fcon does; say which it is", path, wedges-1)
		case wedge < 0 && c.barrels != 0 && int32(named) != c.wedge:
			return nil, fmt.Errorf("%s has constants of wedges %d and %d; say which to use", dir, c.wedge, named)
		case barrel >= halfBarrels:
			return nil, fmt.Errorf("%s: half-barrels are numbered from 0 to %d", path, halfBarrels-1)
		case c.barrels>>barrel&1 != 0:
			return nil, fmt.Errorf("%s: another file in the folder also serves half-barrel %d", path, barrel)
		case wedge < 0:
			c.wedge = int32(named)
		}
		if err := c.readFile(path, barrel); err != nil {
			return nil, err
		}
		c.barrels |= 1 << barrel
	}
	if c.barrels == 0 {
		return nil, fmt.Errorf("%s has no file of constants, named like w%dz0.fcon", dir, max(wedge, 0))
	}
	return c, nil
}

// The lines of a block, without its comments.
const (
	versionLine, layersLine, barrelLine, shiftsLine = 0, 2, 3, 5
	firstRowLine                                    = 7
	blockLines                                      = firstRowLine + rows + 1
)

// numbersOnLine is 0 where a line is not numbers.
var numbersOnLine = [blockLines]int{0, 1, 0, 2, coordinates, coordinates, 2, 8, 8, 8, 8, 8, 8, 1}

// A blockReader takes a file's lines in turn.
type blockReader struct {
	*Constants
	barrel, line int
	set          int
	seen         [siliconLayers]bool
	shifts       []float64
}

func (c *Constants) readFile(path string, barrel int) error {
	r := blockReader{Constants: c, barrel: barrel}
	if err := eachLine(path, func(line []byte) error {
		text, _, _ := strings.Cut(string(line), "//")
		text, _, _ = strings.Cut(text, "!")
		fields := strings.Fields(text)
		if len(fields) == 0 {
			return nil
		}
		defer func() { r.line = (r.line + 1) % blockLines }()
		return r.take(fields)
	}); err != nil {
		return err
	}
	if r.line != 0 {
		return fmt.Errorf("%s: the file is cut off inside a block", path)
	}
	if missing := slices.Index(r.seen[:], false); missing >= 0 {
		return fmt.Errorf("%s: there is no block for layers %s", path, layerSets[missing])
	}
	return nil
}

func (r *blockReader) take(fields []string) error {
	text := strings.Join(fields, " ")
	switch r.line {
	case versionLine:
		if text != "Version 4" {
			return fmt.Errorf("a block starts with %.24q, and must start with \"Version 4\"", text)
		}
		return nil
	case layersLine:
		out := slices.Index(layerSets, text)
		if out < 0 || r.seen[out] {
			return fmt.Errorf("the layers are %.24q, and must be each of %v once", text, layerSets)
		}
		r.seen[out], r.set = true, r.barrel*siliconLayers+out
		return nil
	}
	values, err := numbers(fields, numbersOnLine[r.line])
	switch row := r.line - firstRowLine; {
	case err != nil:
		return err
	case r.line == barrelLine && values[0] != float64(r.barrel):
		return fmt.Errorf("the block is for half-barrel %v, but the file's name says %d", values[0], r.barrel)
	case r.line == shiftsLine:
		if r.shifts = values; slices.Min(values) < 0 || slices.Max(values) > 31 {
			return errors.New("each shift must be from 0 to 31")
		}
	case row >= 0 && row < rows:
		scale := values[0]
		if !(scale > 1e-12) {
			return fmt.Errorf("the row's scale is %v, and must be above 1e-12", scale)
		}
		for k, shift := range r.shifts {
			r.sets[r.set][row].Slopes[k] = float32(scale * values[1+k] / math.Exp2(shift))
		}
		r.sets[r.set][row].Intercept = float32(scale * values[1+coordinates])
		if row < parameters {
			r.steps[r.set][row] = float32(scale)
		}
	}
	return nil
}

func numbers(fields []string, want int) ([]float64, error) {
	if len(fields) != want {
		return nil, fmt.Errorf("there are %d numbers, and must be %d", len(fields), want)
	}
	values := make([]float64, want)
	for i, field := range fields {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil || !(math.Abs(v) <= 1e9) {
			return nil, fmt.Errorf("%.24q is not a number within 1e9 of 0", field)
		}
		values[i] = v
	}
	return values, nil
}
