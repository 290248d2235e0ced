// Package calibrate infers a detector's description from its events.
//
// Layers come from the hits' ids, or else from their positions. Resolutions, material, the shape of
// the field and the beam spot come from how real tracks depart from helices. The tracks are those of
// the truth, or else those of a reconstruction, which is repeated as the description improves.
package calibrate
