//go:build !purego

package petchain

func (t *tray) describe() {
	if t.vector {
		describeAVX2(t)
	} else {
		t.describeEach()
	}
}

// describeAVX2 equals tray.describeEach, for a tray that is not empty. A die's four channels are the
// lanes, and rows are written whole, neither of which a generated kernel can do.
//
//go:noescape
func describeAVX2(t *tray)
