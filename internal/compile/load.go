package compile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

const firstAutoOrder = 10000

type slsName struct{ saltenv, name string }

type loader struct {
	env       *module.Env
	matches   *data.Map
	high      *High
	seen      map[slsName]bool
	byID      map[string]*declaration
	listed    map[string][]string // saltenv to its SLS names
	autoOrder bool
	nextOrder int
	faults    []error
}

// Load renders the SLS that matches names: saltenv to a list of names or globs, as state.show_top prints it.
// It reports all faults at once (errors.Join), beside what did load.
func Load(ctx context.Context, env *module.Env, matches *data.Map) (*High, error) {
	l := loader{
		env: env, matches: matches, high: new(High),
		seen: map[slsName]bool{}, byID: map[string]*declaration{}, listed: map[string][]string{},
		autoOrder: !env.Opts.Has("state_auto_order") || data.Truth(env.Opts.Get("state_auto_order")),
		nextOrder: firstAutoOrder,
	}
	if err := arg.Decode(&l.high.disabled, env.Opts.Get("disabled_requisites")); err != nil {
		l.faults = append(l.faults, fmt.Errorf("the setting disabled_requisites %w", err))
	}
	for saltenv, value := range matches.All() {
		var patterns []string
		if err := arg.Decode(&patterns, value); err != nil {
			l.faults = append(l.faults, fmt.Errorf("the list of SLS for %s %w", data.Str(saltenv), err))
		}
		for _, pattern := range patterns {
			l.loadMatching(ctx, slsName{data.Str(saltenv), pattern}, nil, diag.Pos{})
		}
	}
	return l.high, errors.Join(l.faults...)
}

func (l *loader) fault(pos diag.Pos, format string, args ...any) {
	l.faults = append(l.faults, diag.Errorf(pos, format, args...))
}

func (l *loader) list(ctx context.Context, saltenv string) []string {
	names, ok := l.listed[saltenv]
	if !ok {
		var err error
		if names, err = fileserver.ListSLS(ctx, l.env.Files, saltenv); err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.faults = append(l.faults, err)
		}
		l.listed[saltenv] = names
	}
	return names
}

func (l *loader) matching(ctx context.Context, pattern slsName) []string {
	return slices.DeleteFunc(slices.Clone(l.list(ctx, pattern.saltenv)), func(name string) bool {
		return !glob.Match(pattern.name, name)
	})
}

func (l *loader) loadMatching(ctx context.Context, pattern slsName, includedFrom []string, askedAt diag.Pos) {
	var names []string
	if glob.IsPattern(pattern.name) {
		names = l.matching(ctx, pattern)
	}
	if len(names) == 0 {
		names = []string{pattern.name}
	}
	for _, name := range names {
		if sls := (slsName{pattern.saltenv, name}); !l.seen[sls] {
			l.seen[sls] = true
			l.load(ctx, sls, includedFrom, askedAt)
		}
	}
}

func (l *loader) load(ctx context.Context, sls slsName, includedFrom []string, askedAt diag.Pos) {
	ref, text, err := fileserver.FindSLS(ctx, l.env.Files, sls.saltenv, sls.name)
	if errors.Is(err, fs.ErrNotExist) {
		hint := diag.Suggest(sls.name, l.list(ctx, sls.saltenv))
		if strings.HasSuffix(sls.name, ".sls") {
			hint = " (leave out the .sls)"
		}
		l.fault(askedAt, "there is no SLS %q in the saltenv %s%s", sls.name, sls.saltenv, hint)
		return
	} else if err != nil {
		l.fault(askedAt, "cannot read the SLS %q: %w", sls.name, err)
		return
	}
	l.high.loaded = append(l.high.loaded, sls.name)
	document, err := render.Data(ctx, l.env, render.Source{Ref: ref, Text: text, SLS: sls.name})
	if err != nil {
		l.faults = append(l.faults, err)
		return
	}
	top, ok := document.Value.(*data.Map)
	if !ok && data.Truth(document.Value) {
		l.fault(diag.Pos{File: ref.Path}, "an SLS must be a map of ids, not %s", data.TypeName(document.Value))
		return
	}
	p := parser{sls: sls.name, saltenv: sls.saltenv, includedFrom: includedFrom, pos: document.Pos}
	file := p.file(top)
	l.faults = append(l.faults, p.faults...)
	file.declarations = slices.DeleteFunc(file.declarations, l.conflicts)
	l.high.add(file)

	chain := append([]string{sls.name}, includedFrom...)
	for _, item := range file.includes {
		if included, err := l.resolveInclude(ctx, item, sls, ref.Path); err != nil {
			l.fault(file.includePos, "%w", err)
		} else {
			l.loadMatching(ctx, included, chain, file.includePos)
		}
	}
	// Numbering after the includes is what makes them run first.
	l.number(file.declarations)
}

// conflicts claims a declaration's id, and reports whether another had it.
func (l *loader) conflicts(d *declaration) bool {
	other, taken := l.byID[d.id]
	if taken {
		l.fault(d.pos, "the id %q of %s:%s is already declared in %s:%s, at %s", d.id, d.saltenv, d.sls, other.saltenv, other.sls, other.pos)
	} else {
		l.byID[d.id] = d
	}
	return taken
}

func (l *loader) resolveInclude(ctx context.Context, item data.Value, from slsName, path string) (slsName, error) {
	included := slsName{saltenv: from.saltenv}
	if saltenv, name := first(item); saltenv != "" {
		included.saltenv, item = saltenv, name
	}
	var ok bool
	if included.name, ok = item.(string); !ok {
		return included, fmt.Errorf(`an include must be a name or "saltenv: name", not %s`, data.TypeName(item))
	}
	if rest := strings.TrimLeft(included.name, "."); rest != included.name {
		parts := strings.Split(from.name, ".")
		if strings.HasSuffix(path, "/init.sls") {
			parts = append(parts, "init")
		}
		kept := len(parts) - (len(included.name) - len(rest))
		if kept < 0 {
			return included, fmt.Errorf("the include %q climbs above the top of the tree", included.name)
		}
		included.name = strings.TrimSuffix(strings.Join(append(parts[:kept], rest), "."), ".")
	}
	if included.saltenv != "_xenv" {
		return included, nil
	}
	// _xenv stands for whichever of the host's environments has the SLS.
	var holders []string
	for _, saltenv := range l.matches.Keys() {
		if len(l.matching(ctx, slsName{data.Str(saltenv), included.name})) > 0 {
			holders = append(holders, data.Str(saltenv))
		}
	}
	switch {
	case len(holders) == 0 || slices.Contains(holders, from.saltenv):
		included.saltenv = from.saltenv
	case len(holders) == 1:
		included.saltenv = holders[0]
	default:
		return included, fmt.Errorf("the include %q is in more than one saltenv: %s", included.name, strings.Join(holders, ", "))
	}
	return included, nil
}

func (l *loader) number(declarations []*declaration) {
	if !l.autoOrder {
		return
	}
	for _, d := range declarations {
		for _, b := range d.blocks {
			if !b.has("order") {
				b.args = append(b.args, data.NewMap("order", l.nextOrder))
				l.nextOrder++
			}
		}
	}
}
