// Package treeio reads the model files of XGBoost and LightGBM.
package treeio

import (
	"errors"

	"github.com/sagitta-hep/sagitta/internal/forest"
)

// Load reads and checks a model file, whose format it tells from the contents.
func Load(path string) (*forest.Forest, error) { return nil, errors.ErrUnsupported }

// Parse is [Load] for a file's contents.
func Parse(data []byte) (*forest.Forest, error) { return nil, errors.ErrUnsupported }
