package alternatives

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("alternatives.display", module.ReadsHost, group{}, display)
	module.Register("alternatives.show_link", module.ReadsHost, group{}, showLink)
	module.Register("alternatives.show_current", module.ReadsHost, group{}, showCurrent)
	module.Register("alternatives.check_exists", module.ReadsHost, choice{}, checkExists)
	module.Register("alternatives.check_installed", module.ReadsHost, choice{}, checkInstalled)
	module.Register("alternatives.install", module.ChangesHost, offer{}, addChoice)
	module.Register("alternatives.remove", module.ChangesHost, choice{}, removeChoice)
	module.Register("alternatives.set", module.ChangesHost, choice{}, setChoice)
	module.Register("alternatives.auto", module.ChangesHost, group{}, autoChoice)
}

// display returns what update-alternatives says of a group.
func display(ctx context.Context, _ *module.Env, g group) (string, error) {
	return run(ctx, g, "--display", g.Name)
}

// showLink returns a group's symbolic link, or false.
func showLink(ctx context.Context, env *module.Env, g group) (data.Value, error) {
	status, err := g.Status(ctx)
	if err != nil || status.Link != "" {
		return status.Link, err
	}
	record, err := hostfs.ReadIfAny(g.record(env))
	if lines := strings.Split(record, "\n"); len(lines) > 1 {
		return lines[1], err
	}
	return false, err
}

// showCurrent returns the chosen alternative, or false.
func showCurrent(_ context.Context, env *module.Env, g group) (data.Value, error) {
	path, err := g.Current(env)
	if path == "" {
		return false, err
	}
	return path, nil
}

// checkExists reports whether an alternative is registered.
func checkExists(ctx context.Context, _ *module.Env, c choice) (bool, error) {
	status, err := c.Status(ctx)
	_, registered := status.Priorities[c.Path]
	return registered, err
}

// checkInstalled reports whether an alternative is the chosen one.
func checkInstalled(_ context.Context, env *module.Env, c choice) (bool, error) {
	current, err := c.Current(env)
	return current == c.Path, cmp.Or(c.Validate(), err)
}

// addChoice registers an alternative.
func addChoice(ctx context.Context, env *module.Env, o offer) (string, error) {
	return o.change(ctx, env, o, "--install", o.Link, o.Name, o.Path, strconv.Itoa(o.Priority))
}

// removeChoice withdraws an alternative.
func removeChoice(ctx context.Context, env *module.Env, c choice) (string, error) {
	return c.change(ctx, env, c, "--remove", c.Name, c.Path)
}

// setChoice chooses an alternative, whatever its priority.
func setChoice(ctx context.Context, env *module.Env, c choice) (string, error) {
	return c.change(ctx, env, c, "--set", c.Name, c.Path)
}

// autoChoice lets priority choose the alternative.
func autoChoice(ctx context.Context, env *module.Env, g group) (string, error) {
	return g.change(ctx, env, g, "--auto", g.Name)
}
