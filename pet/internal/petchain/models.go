package petchain

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
	"github.com/sagitta-hep/sagitta/trees/boost"
	"github.com/sagitta-hep/sagitta/trees/forest"
	"github.com/sagitta-hep/sagitta/trees/modelfile"
)

// StackName starts the names of a stack's training set and models.
func StackName(stack int) string { return fmt.Sprintf("stack%04d", stack) }

// Models has a plan for each stack, whose two margins are the lines in x and y.
type Models struct {
	plans []*boost.Plan
	// Width is the length of the feature set that they all take.
	Width int
}

// LoadModels reads a folder's model for each axis of each stack.
func LoadModels(dir string, stacks int) (*Models, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	m := new(Models)
	var firstPath string
	for stack := range stacks {
		var axes [2]*forest.Forest
		for axis := range axes {
			path, err := findModel(filepath.Join(dir, StackName(stack)+"-"+petfile.Axis(axis).String()))
			if err != nil {
				return nil, err
			}
			f, err := modelfile.Load(path)
			if err != nil {
				return nil, err
			}
			if err := checkModel(f); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if firstPath == "" {
				firstPath, m.Width = path, f.Features
			}
			if f.Features != m.Width {
				return nil, fmt.Errorf("%s: has %d features, but %s has %d: all models need one feature set", path, f.Features, firstPath, m.Width)
			}
			if axis > 0 && f.Library != axes[0].Library {
				return nil, fmt.Errorf("%s: is %v's, but the stack's model of x is %v's", path, f.Library, axes[0].Library)
			}
			axes[axis] = f
		}
		m.plans = append(m.plans, boost.NewPlan(forest.Join(axes[:]...)))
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

func checkModel(f *forest.Forest) error {
	if f.Features != Set1 && f.Features != Set2 {
		return fmt.Errorf("has %d features, but set 1 has %d and set 2 has %d", f.Features, Set1, Set2)
	}
	want := FeatureNames()
	for i, name := range f.Names {
		if name != want[i] {
			return fmt.Errorf("feature %d is named %q, but the chain gives %q there", i, name, want[i])
		}
	}
	if f.Outputs() != 1 {
		return fmt.Errorf("has %d outputs, but must be a regressor of one line", f.Outputs())
	}
	// The joined model has no link.
	if f.Link.Function != forest.Identity || f.Link.Average {
		return fmt.Errorf("does not predict the plain sum of its trees (objective %s), as a regressor of a line must", f.Objective)
	}
	return nil
}

// line rounds a prediction, with halves going up, and clips it to the stack.
func line(prediction float64) uint8 {
	// Floats of one sign are ordered as their bits are, and integers can be clipped without a branch.
	v := min(max(int64(math.Float64bits(prediction+0.5)), 0), int64(math.Float64bits(petfile.Lines-1)))
	return uint8(int32(math.Float64frombits(uint64(v))))
}
