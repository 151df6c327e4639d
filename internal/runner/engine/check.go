package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Limits is what a check has to do without.
type Limits struct {
	// Offline says that env.Host cannot be called, and that the lazy grains are unknown.
	Offline bool
	// NeverSeen says that an offline check knows only the grains in the roster.
	NeverSeen bool
	// NoPillar says that the config names no source of pillar.
	NoPillar bool
}

// Check finds unknown functions, bad arguments, missing requisites, cycles, salt://
// sources that do not exist, and templates that do not render. It changes nothing.
func Check(ctx context.Context, env *module.Env, chunks []state.Chunk, limits Limits) (warnings []error, err error) {
	g := newGraph(ctx, env, chunks)
	_, err = g.check("")
	errs := []error{err}
	templates := templateCheck{env: env, Limits: limits, doubts: doubtsOf(g, limits), parsed: map[parsedTemplate]bool{}}
	if limits.Offline {
		templates.grains = watchGrains(env)
	}
	for _, n := range g.nodes {
		own := checkState(ctx, env, n)
		if own == nil {
			own = errors.Join(templates.check(ctx, n), n.readStores(ctx, env))
		}
		for _, err := range diag.Split(own) {
			errs = append(errs, n.locate(err))
		}
		for _, warning := range n.warningsWith(nil) {
			warnings = append(warnings, n.locate(errors.New(warning)))
		}
	}
	return warnings, errors.Join(errs...)
}

// readStores makes the calls of a state's slots, conditions and arguments that read a store.
func (n *node) readStores(ctx context.Context, env *module.Env) error {
	var errs []error
	for _, call := range n.calls {
		if module.Lookup(call.Function).Is(module.ReadsStore) && !env.Claimed(call.Function) && !hasSlots(call.Args) {
			_, err := env.Call(ctx, call.Function, call.Args)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// checkState finds the faults that would fail only this state.
func checkState(ctx context.Context, env *module.Env, n *node) error {
	var errs []error
	if checker, ok := n.bound.(state.Prechecker); ok {
		errs = append(errs, checker.Precheck())
	}
	if sourcer, ok := n.bound.(state.Sourcer); ok {
		for _, source := range sourcer.Sources() {
			errs = append(errs, findSource(ctx, env.Files, n.saltenv, source))
		}
	}
	return errors.Join(errs...)
}

func findSource(ctx context.Context, files fileserver.Files, saltenv string, source state.Source) error {
	var last fileserver.Ref
	for _, url := range source.URLs {
		ref, served := fileserver.ParseURL(url, saltenv)
		if !served {
			return nil // only the host can tell
		}
		last = ref
		if source.Folder {
			ref.Path = strings.TrimRight(ref.Path, "/")
			if entries, err := files.List(ctx, ref); err != nil || len(entries) > 0 {
				return err
			}
		} else if _, err := files.Stat(ctx, ref); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(source.URLs) == 0 {
		return nil
	}
	entries, _ := files.List(ctx, fileserver.Ref{Saltenv: last.Saltenv}) // only for a hint
	var known []string
	for _, entry := range entries {
		if entry.Dir == source.Folder {
			known = append(known, entry.Path)
		}
	}
	return fmt.Errorf("there is no %s in the saltenv %s%s", strings.Join(source.URLs, " or "), last.Saltenv, diag.Suggest(last.Path, known))
}
