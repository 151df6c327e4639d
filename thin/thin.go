// Package thin puts xssh's runner on a host and runs execution functions there.
//
// The runner is a static program, so the host needs only a POSIX shell. [Start] uploads it
// over SSH on first need, and [Local] runs it in this process. Either gives a [Session].
//
// Unless xssh is built with the tag release, the first upload to each platform builds the runner with the Go toolchain.
package thin

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/runner"
	"github.com/xssh/xssh/internal/salt/module"
)

// ErrFailed marks a function that returned a value and yet failed, as cmd.run does when its command exits non-zero.
var ErrFailed = errors.New("the function failed")

// Local starts the runner in this process. It refuses Sudo, Umask, Path and PreFlight, which need a
// process of its own. The options for uploading a runner have nothing to act on.
func Local(ctx context.Context, options Options) (*Session, error) {
	for _, option := range []struct {
		name  string
		given bool
	}{{"Sudo", options.Sudo}, {"Umask", options.Umask != ""}, {"Path", options.Path != ""}, {"PreFlight", len(options.PreFlight) > 0}} {
		if option.given {
			return nil, fmt.Errorf("a runner in this process cannot honour the option %s", option.name)
		}
	}
	return startLocal(ctx, runner.Options{GrainsFile: options.GrainsFile, LockDir: options.LockDir}, options.forSession())
}

// Args is the arguments of a function.
type Args struct {
	Positional []any     // each is converted by [data.From]
	Keywords   *data.Map // may be nil
}

// Call runs an execution function, such as cmd.run, on the host. It has no pillar and no salt:// files.
// With [ErrFailed], the value is returned too. When ctx ends, so does the function.
func (s *Session) Call(ctx context.Context, function string, args Args) (data.Value, error) {
	list := arg.Of(args.Positional...)
	list.Keywords = args.Keywords
	ctx, failed := module.TrackFailure(ctx)
	value, err := s.call(ctx, function, list)
	if err == nil && failed() {
		err = fmt.Errorf("%s: %w", function, ErrFailed)
	}
	return value, err
}
