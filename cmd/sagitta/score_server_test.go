//go:build unix

package main

import (
	"maps"
	"testing"
)

func TestAServersTracksAreScored(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a process")
	}
	scoreSample(t)
	succeeds(t, scoredMuons+"-o local")
	succeeds(t, offloaded+"in -o served --min-score "+tightCut+withModel+"--server "+startServer(t, "").address)
	if !maps.Equal(eventFiles(t, "served"), eventFiles(t, "local")) {
		t.Error("the files differ")
	}
}
