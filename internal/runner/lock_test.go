package runner

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var quiet = slog.New(slog.DiscardHandler)

func mustLock(ctx context.Context, t *testing.T, paths []string, holder string) *runLock {
	t.Helper()
	held, err := acquireLock(ctx, paths, holder, false, quiet)
	if err != nil {
		t.Fatal(err)
	}
	return held
}

func TestSecondRunNamesTheHolder(t *testing.T) {
	paths := lockPaths(t.TempDir(), "")
	held := mustLock(t.Context(), t, paths, "alice's run")
	if _, err := acquireLock(t.Context(), paths, "bob's run", false, quiet); err == nil || !strings.Contains(err.Error(), "alice's run (process ") {
		t.Errorf("got %v", err)
	}
	mustLock(t.Context(), t, lockPaths(filepath.Dir(paths[0]), "/other/root"), "bob's run").release()
	held.release()
	if left, _ := os.ReadDir(filepath.Dir(paths[0])); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWaitsWithoutQueue(t *testing.T) {
	for name, second := range map[string]string{"for a run that is ending": "other", "for its own controller": "first"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			paths := lockPaths(t.TempDir(), "")
			stopping, stop := context.WithCancel(t.Context())
			defer stop()
			held := mustLock(stopping, t, paths, "first")
			if second != "first" {
				stop()
			}
			time.AfterFunc(600*time.Millisecond, held.release)
			mustLock(t.Context(), t, paths, second).release()
		})
	}
}

func TestQueuedRunsNeverOverlap(t *testing.T) {
	paths := lockPaths(t.TempDir(), "")
	var inside atomic.Int32
	var runs sync.WaitGroup
	for i := range 8 {
		runs.Go(func() {
			for range 50 {
				held, err := acquireLock(t.Context(), paths, string(rune('a'+i)), true, quiet)
				if err != nil {
					t.Error(err)
					return
				}
				if inside.Add(1) > 1 {
					t.Error("two runs hold the lock")
				}
				time.Sleep(50 * time.Microsecond)
				inside.Add(-1)
				held.release()
			}
		})
	}
	runs.Wait()
}

func TestQueuedRunCanBeStopped(t *testing.T) {
	paths := lockPaths(t.TempDir(), "")
	defer mustLock(t.Context(), t, paths, "first").release()
	stopping, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer stop()
	if _, err := acquireLock(stopping, paths, "second", true, quiet); err == nil {
		t.Error("got the lock")
	}
}

func TestDeadRunDoesNotBlock(t *testing.T) {
	paths := lockPaths(t.TempDir(), "")
	_ = mustLock(t.Context(), t, paths, "dead").file.Close() // as the kernel would
	mustLock(t.Context(), t, paths, "next").release()
}

func TestPlantedLinkIsNotWrittenThrough(t *testing.T) {
	for name, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		dir := t.TempDir()
		victim, paths := filepath.Join(dir, "victim"), []string{filepath.Join(dir, "planted"), filepath.Join(dir, "next")}
		if err := os.WriteFile(victim, []byte("precious"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := link(victim, paths[0]); err != nil {
			t.Fatal(err)
		}
		mustLock(t.Context(), t, paths, "run").release()
		if got, _ := os.ReadFile(victim); string(got) != "precious" {
			t.Errorf("%s link: the file now holds %q", name, got)
		}
	}
}

func TestNothingOfADeadRunsTextRemains(t *testing.T) {
	paths := lockPaths(t.TempDir(), "")
	if err := os.WriteFile(paths[0], []byte(strings.Repeat("dead ", 100)+"\nhere\n"+endingMark), 0o600); err != nil {
		t.Fatal(err)
	}
	defer mustLock(t.Context(), t, paths, "alive").release()
	text, err := os.ReadFile(paths[0])
	if lines := strings.Split(string(text), "\n"); err != nil || len(lines) != 3 || lines[0] != "alive" || lines[2] != "" {
		t.Errorf("got %q, %v", text, err)
	}
}
