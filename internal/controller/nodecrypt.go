package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
)

var errNoDecryptInShell = errors.New("--no-decrypt cannot be used with a raw command, a shell or a copy, which can change a host")

// refusePlaceholders keeps --no-decrypt from any job that could write a placeholder where a secret belongs.
func (r *jobRun) refusePlaceholders() error {
	f := r.function
	switch {
	case !placeholder.Wanted(r.site.Config.Opts):
		return nil
	case r.job.Command != "" || r.job.Copy != nil:
		return errNoDecryptInShell
	case r.settings.KeyDeploy:
		return errors.New("--no-decrypt cannot be used with --key-deploy, which changes a host")
	case f == nil && !r.site.Plugins.Claims(r.job.Function):
		return nil // it is refused for not existing
	case r.site.Plugins.Claims(r.job.Function):
	case f.WorksOffline(), f.Reach == module.Pure, f.Reach == module.ReadsHost, f.Is(module.AlwaysDry):
		return nil
	// test in the config is not enough, since a host's minion_opts can turn it off.
	case f.Is(module.CompilesStates) && meansDryRun(r.job.Args.Keywords.Get("test")):
		return nil
	case f.Is(module.CompilesStates):
		return fmt.Errorf("--no-decrypt cannot be used with %s, which would deploy placeholders in place of secrets: add test=True", r.job.Function)
	}
	return fmt.Errorf("--no-decrypt cannot be used with %s, which can change a host", r.job.Function)
}

// withoutPlaceholders keeps a template from handing a placeholder to a function that may change the host, as it can even in a dry run.
func (h *hostRun) withoutPlaceholders(next module.Caller) module.Caller {
	if !placeholder.Wanted(h.site.Config.Opts) {
		return next
	}
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		f := module.Lookup(name)
		mayChange := f == nil || f.Reach == module.ChangesHost || h.site.Plugins.Claims(name)
		if mayChange && placeholder.In(callKey(name, args)) {
			return nil, fmt.Errorf("%s may change the host, so under --no-decrypt it is not given a placeholder", name)
		}
		return next(ctx, name, args)
	}
}

// compareSealed notes a change in a source whose keys are secret too. Any default in a template may then be wrong.
func (d *hostDiff) compareSealed(before, after *module.Env) {
	if !placeholder.Wanted(after.Opts) || slices.Equal(placeholder.Markers(before.Pillar), placeholder.Markers(after.Pillar)) {
		return
	}
	if d.Differs = true; !slices.Contains(d.Unknown, wholeHost) {
		d.Unknown = append(d.Unknown, wholeHost)
	}
	d.Note("unknown: a source of pillar has changed whose keys --no-decrypt cannot see", "")
}
