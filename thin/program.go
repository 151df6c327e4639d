package thin

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/runnerbuild"
)

// program is the runner for one platform. All hosts of that platform share its bytes.
type program struct {
	plain  []byte
	sum    string
	packed func() ([]byte, error)
}

// programSlot holds a runner only while some upload uses it: kept for the rest of the
// run, it would double the controller's memory, and it is quick to load again.
type programSlot struct {
	mu    sync.Mutex
	inUse weak.Pointer[program]
	fault error
}

var programSlots memo.Table

// programFor builds or unpacks a runner once for all hosts that ask at a time.
func programFor(ctx context.Context, platform string, options Options) (*program, error) {
	slot, _ := memo.Get(&programSlots, platform, func() (*programSlot, error) { return new(programSlot), nil })
	slot.mu.Lock()
	defer slot.mu.Unlock()
	if p := slot.inUse.Value(); p != nil || slot.fault != nil {
		return p, slot.fault
	}
	plain, packed, err := loadRunner(ctx, platform, options)
	if err != nil {
		err = fmt.Errorf("no runner for %s: %w", platform, err)
		if ctx.Err() == nil { // otherwise a later run may be more patient
			slot.fault = err
		}
		return nil, err
	}
	p := &program{plain, fmt.Sprintf("%08x", crc32.ChecksumIEEE(plain)), sync.OnceValues(packed)}
	slot.inUse = weak.Make(p)
	return p, nil
}

// platformOf reads what uname -sm prints.
func platformOf(system, machine string) (string, error) {
	arch := machine
	switch {
	case machine == "x86_64":
		arch = "amd64"
	case machine == "aarch64":
		arch = "arm64"
	case strings.HasPrefix(machine, "armv") && machine >= "armv6":
		arch = "arm"
	}
	platform := strings.ToLower(system) + "-" + arch
	if !slices.Contains(runnerbuild.Platforms(), platform) {
		return "", fmt.Errorf("there is no runner for %.40q on %.40q, only for %s", system, machine, strings.Join(runnerbuild.Platforms(), ", "))
	}
	return platform, nil
}
