package petchain

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
	"github.com/sagitta-hep/sagitta/trees"
)

// StackName starts the names of a stack's training set and models.
func StackName(stack int) string { return fmt.Sprintf("stack%04d", stack) }

// Models has one for each stack, whose two margins are the lines in x and y.
type Models struct {
	stacks []*trees.Model
	// Width is the length of the feature set that they all take.
	Width int
}

// LoadModels reads a folder's model for each axis of each stack.
func LoadModels(dir string, stacks int) (*Models, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	m := &Models{stacks: make([]*trees.Model, stacks)}
	var firstPath string
	for stack := range stacks {
		var axes []*trees.Model
		for axis := range 2 {
			path, err := findModel(filepath.Join(dir, StackName(stack)+"-"+petfile.Axis(axis).String()))
			if err != nil {
				return nil, err
			}
			f, err := trees.Load(path)
			if err != nil {
				return nil, err
			}
			if err := checkModel(f); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if firstPath == "" {
				firstPath, m.Width = path, f.Features()
			}
			if f.Features() != m.Width {
				return nil, fmt.Errorf("%s: has %d features, but %s has %d: all models need one feature set", path, f.Features(), firstPath, m.Width)
			}
			// The first is joined alone too, so that an error names the model at fault.
			axes = append(axes, f)
			if m.stacks[stack], err = trees.Join(axes[0], axes[1:]...); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return m, nil
}

func findModel(stem string) (string, error) {
	var found []string
	for _, ending := range []string{".json", ".ubj", ".txt"} {
		if _, err := os.Stat(stem + ending); err == nil {
			found = append(found, stem+ending)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s.json: no such model, nor one that ends in .ubj or .txt", stem)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%s are models of the same stack and axis: keep one", strings.Join(found, " and "))
}

func checkModel(f *trees.Model) error {
	if f.Features() != Set1 && f.Features() != Set2 {
		return fmt.Errorf("has %d features, but set 1 has %d and set 2 has %d", f.Features(), Set1, Set2)
	}
	want := FeatureNames()
	for i, name := range f.FeatureNames() {
		if name != want[i] {
			return fmt.Errorf("feature %d is named %q, but the chain gives %q there", i, name, want[i])
		}
	}
	if f.Margins() != 1 {
		return fmt.Errorf("has %d outputs, but must be a regressor of one line", f.Margins())
	}
	return nil
}

// line rounds a prediction, with halves going up, and clips it to the stack.
func line(prediction float64) uint8 {
	// Floats of one sign are ordered as their bits are, and integers can be clipped without a branch.
	v := min(max(int64(math.Float64bits(prediction+0.5)), 0), int64(math.Float64bits(petfile.Lines-1)))
	return uint8(int32(math.Float64frombits(uint64(v))))
}
