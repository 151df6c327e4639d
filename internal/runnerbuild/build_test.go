package runnerbuild

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"
)

func TestFingerprintFollowsOnlyTheInputs(t *testing.T) {
	fingerprint := func(pairs ...string) string {
		source := fstest.MapFS{}
		for i := 0; i < len(pairs); i += 2 {
			source[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
		}
		id, err := Fingerprint(source)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	base := fingerprint("a/a.go", "one")
	if fingerprint("a/a.go", "two") == base || fingerprint("a/b.go", "one") == base || fingerprint("a/a.go", "one", "a/a.py", "") == base {
		t.Error("another source has the same fingerprint")
	}
	if fingerprint("a/a.go", "one", "a/a_test.go", "x", "a/testdata/x", "x") != base {
		t.Error("tests change the fingerprint")
	}
}

func TestCachedCreatesOnce(t *testing.T) {
	dir := t.TempDir()
	dirs := []string{filepath.Join(os.DevNull, "unusable"), dir}
	var created atomic.Int32
	get := func() {
		content, err := Cached(t.Context(), dirs, "runner", func() ([]byte, error) {
			created.Add(1)
			return []byte("built"), nil
		})
		if string(content) != "built" || err != nil {
			t.Errorf("got %q, %v", content, err)
		}
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(get)
	}
	if callers.Wait(); created.Load() != 1 {
		t.Errorf("created %d times", created.Load())
	}
	if err := os.Chmod(filepath.Join(dir, "runner"), 0o666); err != nil {
		t.Fatal(err)
	}
	if get(); created.Load() != 2 {
		t.Error("trusted a file that anyone can write")
	}
}

func TestSlowBuildHoldsUpOnlyItsOwnRunner(t *testing.T) {
	dirs := []string{t.TempDir()}
	quick := func() ([]byte, error) { return nil, nil }
	_, _ = Cached(t.Context(), dirs, "slow", func() ([]byte, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := Cached(ctx, dirs, "other", quick); err != nil {
			t.Errorf("another runner: %v", err)
		}
		if _, err := Cached(ctx, dirs, "slow", quick); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the same runner: %v", err)
		}
		return nil, nil
	})
}
