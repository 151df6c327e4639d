package thin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/memo"
	"github.com/xssh/xssh/internal/runnerbuild"
)

// program is the runner for one platform. All hosts of that platform share its bytes.
type program struct {
	plain  []byte
	sum    string
	packed func() ([]byte, error)
}

var programs memo.Table

// programFor builds or unpacks a runner once, however many hosts ask.
func programFor(ctx context.Context, platform string, options Options) (*program, error) {
	p, err := memo.Get(&programs, platform, func() (*program, error) {
		plain, packed, err := loadRunner(ctx, platform, options)
		if err != nil {
			return nil, fmt.Errorf("no runner for %s: %w", platform, err)
		}
		return &program{plain, fmt.Sprintf("%x", sha256.Sum256(plain)), sync.OnceValues(packed)}, nil
	})
	if err != nil && ctx.Err() != nil {
		programs.Forget(platform) // a later run may be more patient
	}
	return p, err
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
