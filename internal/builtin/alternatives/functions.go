package alternatives

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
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

// group names a set of alternatives.
type group struct {
	Name string `arg:"name,required"` // The name that the alternatives share, such as editor.
}

// Validate implements [state.Validator].
func (g group) Validate() error {
	if g.Name == "" || strings.ContainsAny(g.Name, "/ \t") {
		return fmt.Errorf("the name %q must be one word without a slash", g.Name)
	}
	return shell.CheckOperands("the name", g.Name)
}

// choice is one alternative of a group.
type choice struct {
	group
	Path string `arg:"path,required"` // The alternative's own file.
}

// Validate implements [state.Validator].
func (c choice) Validate() error { return errors.Join(c.group.Validate(), absolute("path", c.Path)) }

// offer is an alternative with all that it takes to register it.
type offer struct {
	group
	Link     string `arg:"link,required"`     // The symbolic link that leads to the chosen alternative.
	Path     string `arg:"path,required"`     // The alternative's own file.
	Priority int    `arg:"priority,required"` // In automatic mode the highest wins.
}

// Validate implements [state.Validator].
func (o offer) Validate() error {
	return errors.Join(o.group.Validate(), absolute("link", o.Link), absolute("path", o.Path))
}

func absolute(argument, path string) error {
	if !filepath.IsAbs(path) || strings.ContainsAny(path, "\r\n") {
		return fmt.Errorf("the argument %q must be an absolute path on one line, not %q", argument, path)
	}
	return nil
}

func run(ctx context.Context, about state.Validator, args ...string) (string, error) {
	if err := about.Validate(); err != nil {
		return "", err
	}
	program := "update-alternatives"
	if shell.Which(program) == "" && shell.Which("alternatives") != "" {
		program = "alternatives"
	}
	printed, err := shell.Output(ctx, append([]string{program}, args...)...)
	return strings.TrimSpace(printed), err
}

// Status is what the host knows of a group.
type Status struct {
	Auto       bool
	Link       string         // only Debian's tool shows it
	Priorities map[string]int // by path; empty if there is no such group
}

// Status asks the host about the group.
func (g group) Status(ctx context.Context) (Status, error) {
	printed, err := display(ctx, nil, g)
	if exit := shell.Exited(err, 1, 2); exit != nil && (exit.Stderr == "" || strings.Contains(exit.Stderr, "no alternatives") || strings.Contains(exit.Stderr, "No such file")) {
		return Status{}, nil
	}
	return parseStatus(g.Name, printed), err
}

func parseStatus(name, printed string) Status {
	first, _, _ := strings.Cut(printed, "\n")
	status := Status{Auto: strings.HasSuffix(first, "auto mode") || strings.HasSuffix(first, "is auto."), Priorities: map[string]int{}}
	for line := range strings.Lines(printed) {
		if link, ok := strings.CutPrefix(strings.TrimSpace(line), "link "+name+" is "); ok {
			status.Link = link
		}
		if at := strings.LastIndex(line, " - "); at > 0 && line[0] == '/' {
			words := strings.Fields(line)
			status.Priorities[line[:at]], _ = strconv.Atoi(words[len(words)-1])
		}
	}
	return status
}

// Current returns the chosen alternative, or "".
func (g group) Current(env *module.Env) (string, error) {
	if err := g.Validate(); err != nil {
		return "", err
	}
	path, err := os.Readlink(env.SystemPath("/etc/alternatives/" + g.Name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EINVAL) { // nothing is there, or no link
		return "", nil
	}
	return path, err
}

// record returns the file in which Red Hat's tool keeps the group.
func (g group) record(env *module.Env) string {
	return env.SystemPath("/var/lib/alternatives/" + g.Name)
}

// Edits implements [state.Editor]. The tools take no lock of their own, and one path can stand for the record of either.
func (g group) Edits(env *module.Env) []string { return []string{g.record(env)} }

// change runs the tool to change the group.
func (g group) change(ctx context.Context, env *module.Env, about state.Validator, args ...string) (string, error) {
	ctx, unlock := hostfs.Lock(ctx, g.record(env))
	defer unlock()
	return run(ctx, about, args...)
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
