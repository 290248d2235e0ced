package main

import (
	"strings"
	"testing"
)

func TestRegionsSayThatAnglesAreInRadians(t *testing.T) {
	for text, degrees := range map[string]bool{
		"phi=0:90": true, "eta=0:1,phi=-5:5": true, "phi=350:10": true, "phi=170:-170": true, "phi=8:10": true,
		"phi=-3.2:3.2": false, "phi=0:6.3": false, "phi=3:-3": false, "phi=6.2:6.1": false, "z=0:90": false,
	} {
		if _, err := parseRegion(text); (err != nil) != degrees || degrees && !strings.Contains(err.Error(), "angles are in radians") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
