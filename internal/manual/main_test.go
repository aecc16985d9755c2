package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGeneratedPagesAreCurrent(t *testing.T) {
	for name, page := range pages {
		if stored, err := os.ReadFile(filepath.Join("../../docs", name)); err != nil || string(stored) != page() {
			t.Errorf("docs/%s is out of date (%v): run make docs", name, err)
		}
	}
}
