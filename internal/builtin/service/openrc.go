package service

import (
	"context"
	"os"
	"slices"

	"github.com/xssh/xssh/internal/machine/shell"
)

const (
	runlevelDir   = "/etc/runlevels/"
	openRCCrashed = 32
)

type openRC struct{ scripts }

func (o openRC) Status(ctx context.Context, name, sig string) (Status, error) {
	return o.status(ctx, name, sig, []string{"rc-service", name})
}

// runlevels parts the runlevels that have a service into those that are meant, and the others. With none named, all are meant.
func (o openRC) runlevels(name string, named []string) (meant, others []string, err error) {
	levels, err := os.ReadDir(o.root + runlevelDir)
	for _, level := range levels {
		if _, err := os.Lstat(o.root + runlevelDir + level.Name() + "/" + name); err != nil {
			continue
		}
		if len(named) == 0 || slices.Contains(named, level.Name()) {
			meant = append(meant, level.Name())
		} else {
			others = append(others, level.Name())
		}
	}
	return meant, others, err
}

func (o openRC) Boot(_ context.Context, name string, options Options) (Boot, error) {
	meant, _, err := o.runlevels(name, options.Runlevels)
	lacking := slices.DeleteFunc(slices.Clone(options.Runlevels), func(level string) bool { return slices.Contains(meant, level) })
	return bootOf(len(meant), len(lacking)), err
}

func (o openRC) Do(ctx context.Context, action Action, name string, options Options) error {
	if action == enable || action == disable {
		return o.setRunlevels(ctx, action, name, options.Runlevels)
	}
	status, err := o.Status(ctx, name, "")
	if err != nil {
		return err
	}
	// A crashed service counts as started, so start does nothing. Its stop may fail for want of a process, and zap then forgets it.
	if status.Crashed && action != reload {
		if o.run(ctx, "rc-service", "--nodeps", name, "stop") != nil {
			err = o.run(ctx, "rc-service", name, "zap")
		}
		if err != nil || action == stop {
			return err
		}
		action = start
	}
	if action == forceReload {
		if o.run(ctx, "rc-service", name, string(reload)) == nil {
			return nil
		}
		action = restart
	}
	return o.run(ctx, "rc-service", name, string(action))
}

// setRunlevels names only the runlevels that have the service to rc-update delete, which fails for any other.
// As in Salt, enabling a service in named runlevels takes it out of the rest.
func (o openRC) setRunlevels(ctx context.Context, action Action, name string, named []string) error {
	if err := shell.CheckOperands("a runlevel", named...); err != nil {
		return err
	}
	unwanted, others, err := o.runlevels(name, named)
	if err == nil && action == enable {
		if unwanted = others; len(named) == 0 {
			named = []string{"default"}
		}
		err = o.run(ctx, append([]string{"rc-update", "add", name}, named...)...)
	}
	if err != nil || len(unwanted) == 0 {
		return err
	}
	return o.run(ctx, append([]string{"rc-update", "delete", name}, unwanted...)...)
}
