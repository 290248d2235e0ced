//go:build !amd64 || purego

package host

// Best is the highest level that this machine and build can run.
func Best() Level { return Generic }

func (Level) flatten(f *flattener) { f.flatten() }
