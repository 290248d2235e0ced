package treeio

import (
	"errors"

	"github.com/sagitta-hep/sagitta/internal/forest"
)

func parseLightGBM([]byte) (*forest.Forest, error) { return nil, errors.ErrUnsupported }
