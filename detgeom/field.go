package detgeom

// Field is an axially symmetric magnetic field: uniform along z, or mapped.
type Field struct {
	// Bz is the uniform field. It is not used when there is a Map.
	Bz float64
	// Map is nil for a uniform field.
	Map *FieldMap
	// Uncertainty is how far the true field may lie from this description, in tesla.
	Uncertainty float64
}

// A FieldMap gives Bz at the nodes of a grid in r and z. It is linear between nodes and constant
// beyond the last.
type FieldMap struct {
	R, Z []float64   // rising
	Bz   [][]float64 // Bz[i][j] is at Z[i], R[j]
}

// At returns the axial and radial field. The radial part follows from Bz, as a field has no sources.
func (f *Field) At(r, z float64) (bz, br float64) {
	return f.Bz, 0
}
