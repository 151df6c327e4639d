package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// StandIn puts a shell script first in PATH, as the program of that name.
// It returns the script's folder, which the script knows as $here.
func StandIn(t testing.TB, name, script string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nhere=${0%/*}\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}
