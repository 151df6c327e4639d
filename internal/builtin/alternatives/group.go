package alternatives

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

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
