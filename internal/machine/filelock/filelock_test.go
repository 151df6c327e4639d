package filelock

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func TestOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	first, exclusive, err := Wait(t.Context(), path)
	if err != nil || !exclusive {
		t.Fatalf("the first holder: exclusive %v, %v", exclusive, err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Wait(ended, path); !errors.Is(err, context.Canceled) {
		t.Fatalf("a second holder did not wait: %v", err)
	}
	_ = first.Close()
	second, exclusive, err := Wait(t.Context(), path)
	if err != nil || !exclusive {
		t.Fatalf("after the release: exclusive %v, %v", exclusive, err)
	}
	_ = second.Close()
}
