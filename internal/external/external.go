// Package external is what a source of hosts, tops or pillar implements, and runs the commands that they ask.
//
// A source is a folder below this one, and a row in the table of package roster, tops or pillar.
// Its constructor checks its settings and reads nothing. Its method is called for many hosts at once.
package external

import (
	"context"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
)

// Pillar is an external pillar.
type Pillar interface {
	// PillarFor answers for the host of env, whose Pillar is the pillar so far. A source that edits that replaces env.Pillar.
	PillarFor(ctx context.Context, env *module.Env) (PillarData, error)
}

// PillarData is the answer of a [Pillar].
type PillarData struct {
	Values *data.Map // they become the host's own
	// Origins yields what the values were merged from, in order. Only pillar.explain asks, and it may be nil.
	Origins iter.Seq[Origin]
}

// Origin is what one file gave.
type Origin struct {
	Values *data.Map
	Pos    func(line int) diag.Pos
}

// InFile returns the [Origin.Pos] of a file without template tags.
func InFile(path string) func(line int) diag.Pos {
	return func(line int) diag.Pos { return diag.Pos{File: path, Line: line} }
}

// Named returns the [Origin.Pos] of a source without lines.
func Named(source string) func(line int) diag.Pos {
	return func(int) diag.Pos { return diag.Pos{File: source} }
}

// Top is a master top module.
type Top interface {
	// TopFor answers for the host of env.
	TopFor(ctx context.Context, env *module.Env) ([]States, error)
}

// States is the SLS that a [Top] assigns in one saltenv.
type States struct {
	Saltenv string
	Names   []string
}

// Inventory is a source of hosts.
type Inventory interface {
	// Hosts lists them all. envOf gives the environment in which to render a host's templates.
	Hosts(ctx context.Context, envOf func(data.Target) *module.Env) ([]Host, error)
}

// Host is what an [Inventory] says of one host.
type Host struct {
	ID     string
	Groups []string
	Fields data.Value // a map of roster fields, or nil
	// Err is a failure of this host alone, and Partial says that it may hide groups or fields.
	Err     error
	Partial bool
}

// EachHost evaluates hosts on all cores.
func EachHost(ctx context.Context, ids []string, evaluate func(id string) Host) ([]Host, error) {
	hosts := make([]Host, len(ids))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		workers.Go(func() error {
			if ctx.Err() == nil {
				hosts[i] = evaluate(id)
			}
			return ctx.Err()
		})
	}
	return hosts, workers.Wait()
}

// Arguments returns a source's settings as Salt passes them: a map by keyword, a list by position.
func Arguments(settings data.Value) arg.List {
	switch t := settings.(type) {
	case *data.Map:
		return arg.List{Keywords: t}
	case *data.List:
		return arg.List{Positional: t.Items}
	}
	return arg.Of(settings)
}

// Bind fills a struct tagged for package arg from a source's settings.
func Bind(into any, settings data.Value) error {
	_, err := arg.Bind(into, Arguments(settings))
	return err
}

// Stored is a source that keeps the data of all hosts in folders, which no host is served.
type Stored interface {
	// Dirs returns the folders, or globs for them.
	Dirs() []string
}
