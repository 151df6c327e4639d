// Package engine runs low chunks on this machine, in the order that their requisites demand.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// Options is how to run. A dry run is env.Test, and failhard is in env.Opts.
type Options struct {
	// OnlyID runs just this id and what it needs, for state.sls_id.
	OnlyID string
	// Stop, once closed, lets the states under way finish and starts no more.
	Stop <-chan struct{}
	// Regather returns the grains brought up to date, for reload_grains. It may be nil.
	Regather func(current *data.Map) (*data.Map, error)
	// Recompile returns the pillar for some grains, for reload_pillar. It may be nil.
	Recompile func(ctx context.Context, grains *data.Map) (*data.Map, error)
	// Ledger keeps the reactions that are owed. It may be nil.
	Ledger Ledger
}

// ErrStopped is what Run returns when Options.Stop or its context ended it early.
var ErrStopped = errors.New("interrupted before all states had run")

// Check finds every fault that needs no host: unknown functions, bad arguments,
// missing requisites, cycles, and salt:// sources that do not exist.
func Check(ctx context.Context, env *module.Env, chunks []state.Chunk) (warnings []error, err error) {
	g := newGraph(env, chunks)
	_, err = g.check("")
	faults := []error{err}
	for _, n := range g.nodes {
		for _, warning := range n.warnings {
			warnings = append(warnings, n.locate(errors.New(warning)))
		}
		if checker, ok := n.bound.(state.Prechecker); ok {
			for _, fault := range diag.Split(checker.Precheck()) {
				faults = append(faults, n.locate(fault))
			}
		}
		if sourcer, ok := n.bound.(state.Sourcer); ok {
			for _, source := range sourcer.Sources() {
				if err := findSource(ctx, env.Files, n.saltenv, source); err != nil {
					faults = append(faults, n.locate(err))
				}
			}
		}
	}
	return warnings, errors.Join(faults...)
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

// Run checks the chunks, then runs them. A fault that Check finds, but for a
// missing source or a failed Precheck, which fail only their state, is returned
// before anything runs. Calls of emit do not overlap.
func Run(ctx context.Context, env *module.Env, chunks []state.Chunk, options Options, emit func(outcome.Event)) error {
	g := newGraph(env, chunks)
	roots, err := g.check(options.OnlyID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(g.nodes, func(n *node) bool { return n.parallel }) {
		ctx = hostfs.WithLocking(ctx)
	}
	r := newRun(env, options, emit)
	if r.reactions, err = findReactions(g, options.Ledger, env.Test); err != nil {
		return fmt.Errorf("cannot tell which reactions are owed: %w", err)
	}
	for _, n := range roots {
		r.complete(ctx, n)
	}
	r.parallel.Wait()
	if options.OnlyID == "" {
		r.notifyListeners(ctx, g.listens)
		r.parallel.Wait()
	}
	if r.stopped {
		return ErrStopped
	}
	return nil
}
