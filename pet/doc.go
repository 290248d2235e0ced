// Package pet turns the die hits of a PET scanner into positioned singles and coincidences.
//
// A scanner is a number of stacks. Each has 30 x 30 crystals of 1 mm, read by 16 dies of 2 x 2 channels.
// A [FanBeam] run gives the stacks' light patterns, and training sets for boosted trees. A [Chain] then
// streams hits through corrections, clustering, positioning, an energy window and a coincidence window.
// [Simulate] makes the inputs of both. docs/companions/pet.md has the rules, and docs/companions/pet-files.md the formats.
//
// Every file appears whole or not at all, and its folder is made if need be.
package pet

import (
	"fmt"
)

// prefix names the package in an error that is about to be returned.
func prefix(err *error) {
	if *err != nil {
		*err = fmt.Errorf("pet: %w", *err)
	}
}
