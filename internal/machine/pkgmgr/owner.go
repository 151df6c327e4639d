package pkgmgr

import (
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
)

// Tracer is a Manager that knows where an installed file came from.
type Tracer interface {
	// Owners returns the packages that have installed a path, which must not start with a dash.
	Owners(ctx context.Context, path string) ([]string, error)
}

// askOwners returns what a query prints. Each tool exits with 1 for a path that nothing owns as for a fault, so only its words tell them apart.
func (s system) askOwners(ctx context.Context, c *call, unowned ...string) (string, error) {
	out, err := s.output(ctx, c)
	if exit := shell.Exited(err, 1); exit != nil && slices.ContainsFunc(unowned, func(words string) bool { return strings.Contains(exit.Stdout+exit.Stderr, words) }) {
		return "", nil
	}
	return out, err
}

func (a apt) Owners(ctx context.Context, path string) (names []string, err error) {
	out, err := a.askOwners(ctx, command("dpkg-query", "--search", path), "no path found")
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "diversion by ") || strings.HasPrefix(line, "local diversion ") {
			continue
		}
		packages, _, _ := strings.Cut(line, ": ")
		for name := range strings.SplitSeq(packages, ", ") {
			if name, _, _ = strings.Cut(name, ":"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, err
}

func (r rpm) Owners(ctx context.Context, path string) ([]string, error) {
	out, err := r.askOwners(ctx, command("rpm", "-qf", "--queryformat", `%{NAME}\n`, path), "is not owned", path+": No such file")
	return slices.Compact(strings.Fields(out)), err
}

func (p pacman) Owners(ctx context.Context, path string) ([]string, error) {
	out, err := p.askOwners(ctx, command("pacman", "-Qqo", path), "No package owns", "failed to read file")
	return strings.Fields(out), err
}

func (a apk) Owners(ctx context.Context, path string) ([]string, error) {
	out, err := a.askOwners(ctx, command("apk", "info", "--quiet", "--who-owns", path), "Could not find owner")
	return strings.Fields(out), err
}
