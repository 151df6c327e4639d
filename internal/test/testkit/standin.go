package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// StandIn puts a shell script first in PATH, as the program of that name.
// It returns the script's folder, which the script knows as $here.
func StandIn(t testing.TB, name, script string) (folder string) {
	t.Helper()
	folder = t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nhere=${0%/*}\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return folder
}
