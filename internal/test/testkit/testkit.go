// Package testkit has the few helpers that tests of many packages want.
package testkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Must is for setting up: a panic names the line well enough.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails the test unless there is an error that holds each part.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// Write makes a file of exactly that mode, and its folders.
func Write(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, []byte(content), mode))
	Check(t, os.Chmod(path, mode))
}
