package sshrun

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// disk holds as much as it was made with.
type disk struct {
	content []byte
	writes  atomic.Int64
}

func (d *disk) WriteAt(p []byte, offset int64) (int, error) {
	if d.writes.Add(1); int(offset)+len(p) > len(d.content) {
		return 0, syscall.ENOSPC
	}
	return copy(d.content[offset:], p), nil
}

func TestWriteAhead(t *testing.T) {
	content := make([]byte, 100*smallWrite+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, size := range []int{smallWrite, largeWrite} {
		for _, roundTrip := range []time.Duration{0, time.Second} {
			roomy := disk{content: make([]byte, len(content))}
			if err := writeAhead(&roomy, content, size, roundTrip); err != nil || !bytes.Equal(content, roomy.content) {
				t.Errorf("pieces of %d at %s did not arrive: %v", size, roundTrip, err)
			}
			tight := disk{content: make([]byte, len(content)-1)}
			if err := writeAhead(&tight, content, size, roundTrip); !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("the failure of the last of the pieces of %d at %s gave %v", size, roundTrip, err)
			}
		}
	}
	var full disk
	if err := writeAhead(&full, content, largeWrite, 0); !errors.Is(err, syscall.ENOSPC) || full.writes.Load() > 2 {
		t.Errorf("a full disk gave %v after %d writes", err, full.writes.Load())
	}
}

func TestManyUploadsShareOneWindow(t *testing.T) {
	const busy = 50 * time.Millisecond
	if near, far, crowded := window(0, 1), window(busy, 1), window(busy, 50); near != 256<<10 || far != 2<<20 || crowded != near {
		t.Errorf("near %d, far %d, one of 50 %d", near, far, crowded)
	}
}
