package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/event"
)

// maxRegions is the library's limit, which would otherwise fail event after event.
const maxRegions = 256

// addRegionsFlag adds --roi, each use of which appends a valid region.
func addRegionsFlag(cmd *cobra.Command, regions *[]event.Region) {
	const help = "search only a `region` such as eta=0.5:1.5,phi=-0.2:0.2,z=-50:50 (radians and mm), where any part may be left out; repeat it for more"
	cmd.Flags().Func("roi", help, func(text string) error {
		if len(*regions) == maxRegions {
			return fmt.Errorf("there may be %d regions", maxRegions)
		}
		region, err := parseRegion(text)
		*regions = append(*regions, region)
		return err
	})
}

func parseRegion(text string) (event.Region, error) {
	all := math.Inf(1)
	r := event.Region{DEta: all, DPhi: all, DZ: all}
	axes := map[string][2]*float64{"eta": {&r.Eta, &r.DEta}, "phi": {&r.Phi, &r.DPhi}, "z": {&r.Z, &r.DZ}}
	for part := range strings.SplitSeq(text, ",") {
		name, span, _ := strings.Cut(part, "=")
		name = strings.TrimSpace(name)
		axis, ok := axes[name]
		if !ok {
			return r, errors.New("want eta=LOW:HIGH, phi=LOW:HIGH and z=LOW:HIGH, each at most once, with commas between")
		}
		delete(axes, name)
		low, high, ok := parseSpan(span)
		if !ok {
			return r, fmt.Errorf("want %s=LOW:HIGH, with two finite numbers", name)
		}
		if name == "phi" {
			const turn = 7 // with room for rounding
			if max(math.Abs(low), math.Abs(high), math.Abs(high-low)) > turn {
				return r, fmt.Errorf("phi=%g:%g goes beyond a turn: angles are in radians, so for those degrees say phi=%.4g:%.4g",
					low, high, low*math.Pi/180, high*math.Pi/180)
			}
			if high < low {
				high += 2 * math.Pi
			}
		}
		if !(low < high) {
			return r, fmt.Errorf("the range of %s is empty", name)
		}
		*axis[0], *axis[1] = (low+high)/2, (high-low)/2
	}
	return r, r.Validate()
}

func parseSpan(text string) (low, high float64, ok bool) {
	first, second, _ := strings.Cut(text, ":")
	low, lowErr := strconv.ParseFloat(strings.TrimSpace(first), 64)
	high, highErr := strconv.ParseFloat(strings.TrimSpace(second), 64)
	return low, high, lowErr == nil && highErr == nil && math.Abs(low)+math.Abs(high) <= math.MaxFloat32
}
