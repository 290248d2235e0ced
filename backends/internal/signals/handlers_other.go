//go:build !linux || !(amd64 || arm64)

package signals

// The drivers that are known to replace handlers are those for Linux.
type handlers struct{}

func save() handlers { return handlers{} }

func (handlers) restore() {}
