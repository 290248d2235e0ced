// Package sim makes seeded events with truth in any detector that package detgeom can describe.
// Units are mm, GeV and tesla.
//
// A [Simulator] draws particles from a muon gun or from piled-up collisions, or takes the caller's,
// and follows them through the field and the layers with multiple scattering, energy loss, smearing,
// inefficiency and noise. docs/tracking/simulation.md gives the formulas.
//
// It integrates the equation of motion numerically in float64, and shares no code with the
// reconstruction, so that the two cannot agree on a mistake.
package sim
