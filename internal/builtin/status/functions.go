// Package status tells how the host is doing, from /proc.
package status

import (
	"context"
	"time"

	"github.com/xssh/xssh/internal/compat/strftime"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("status.time", module.ReadsHost, timeArgs{Format: "%A, %d. %B %Y %I:%M%p"}, now, module.NoPillar, module.Volatile)
}

type timeArgs struct {
	Format string `arg:"format"` // As strftime takes it.
}

// now returns the host's local time.
func now(_ context.Context, _ *module.Env, a timeArgs) (string, error) {
	return strftime.Format(time.Now(), a.Format), nil
}
