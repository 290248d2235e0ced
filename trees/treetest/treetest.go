// Package treetest gives tests the models that trees/testdata/make_models.py trained.
package treetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// The archives of the newest versions, from the module's root.
const (
	XGBoost  = "trees/testdata/xgboost-3.4.2.tar.gz"
	LightGBM = "trees/testdata/lightgbm-4.7.0.tar.gz"
)

// Files returns an archive's files by their names.
func Files(t testing.TB, archive string) map[string][]byte {
	t.Helper()
	packed, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		if err == nil {
			files[header.Name], err = io.ReadAll(r)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Unpack writes an archive's files to a temporary folder, which it returns.
func Unpack(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range Files(t, archive) {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
