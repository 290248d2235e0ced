//go:build !amd64 || purego

package petchain

func (t *tray) describe() { t.describeEach() }
