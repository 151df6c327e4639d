package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
)

var endOfParameters = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#\s*-+\s*end of state config\s*-+`)
})

// parameters is the arguments of a host's stateconf.set states, by id. It
// outlives a file, since an SLS sets those of the ones it includes by extend.
type parameters struct {
	sync.Mutex
	declared, extended data.Map
}

type parametersKey struct{}

// stateconf is the renderer of that name. An id that starts with a dot is
// private to its SLS, a goal state requires all the others, and the
// stateconf.set states above the marker become variables of the template.
func (d *Document) stateconf(ctx context.Context, env *module.Env, source Source, text, args string) error {
	words := strings.Fields(args)
	options := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "-G" })
	if form := strings.Join(options, " "); form != "" && form != "yaml . jinja" {
		return diag.Errorf(d.Pos(1), `of the options of stateconf, xssh supports only -G and "yaml . jinja", not %q`, form)
	}
	known, _ := memo.Get(env.Memo, parametersKey{}, func() (*parameters, error) { return new(parameters), nil })
	dir := source.SLS
	if strings.Contains(dir, ".") {
		dir = path.Dir(strings.ReplaceAll(dir, ".", "/"))
	}
	pass := func(text string, vars *data.Map, withGoal bool) error {
		own := source
		own.Vars = source.Vars.Copy()
		own.Vars.Set("sls_dir", cmp.Or(dir, "."))
		own.Vars.Update(vars)
		d.Value = text
		for _, name := range []string{"jinja", "yaml"} {
			if err := d.apply(ctx, env, own, step{name: name}); err != nil {
				return err
			}
		}
		high, ok := d.Value.(*data.Map)
		if !ok {
			return diag.Errorf(d.Pos(0), "stateconf needs a map of states, not %s", data.TypeName(d.Value))
		}
		if err := (namespace{source.SLS, source.Ref.Saltenv}).rewrite(high, withGoal); err != nil {
			return &diag.Error{Pos: d.Pos(0), Err: err}
		}
		known.learn(high)
		return nil
	}
	if marker := endOfParameters().FindStringIndex(text); marker != nil {
		if err := pass(text[:marker[0]], nil, false); err != nil {
			return err
		}
	}
	return pass(text, known.variables(source.SLS), len(options) == len(words))
}

func (p *parameters) learn(high *data.Map) {
	p.Lock()
	defer p.Unlock()
	gather := func(into, from *data.Map) {
		eachState(from, func(id, function string, args *data.List) {
			if function != "stateconf" && function != "stateconf.set" {
				return
			}
			values := into.Map(id).Copy()
			for _, argument := range args.Items {
				if pair, ok := argument.(*data.Map); ok {
					values.Update(data.Clone(pair))
				}
			}
			into.Set(id, values)
		})
	}
	gather(&p.declared, high)
	gather(&p.extended, high.Map("extend"))
}

func (p *parameters) variables(sls string) *data.Map {
	p.Lock()
	defer p.Unlock()
	vars := new(data.Map)
	for _, id := range p.declared.Keys() {
		values := p.declared.Map(id).Copy()
		values.Update(p.extended.Map(id))
		vars.Set(strings.TrimPrefix(data.Str(id), sls+"::"), data.Clone(values))
	}
	return vars
}

// eachState visits the well-formed states of an SLS. The compiler reports the rest.
func eachState(high *data.Map, visit func(id, function string, args *data.List)) {
	for key := range high.All() {
		id := data.Str(key)
		if id == "extend" || strings.HasPrefix(id, "__") {
			continue
		}
		for function, value := range high.Map(key).All() {
			if args, ok := value.(*data.List); ok {
				visit(id, data.Str(function), args)
			}
		}
	}
}

// namespace resolves the names that start with a dot.
type namespace struct{ sls, saltenv string }

func (n namespace) rewrite(high *data.Map, withGoal bool) error {
	for id, body := range high.All() {
		if function, ok := body.(string); ok {
			high.Set(id, data.NewMap(function, new(data.List)))
		}
	}
	if err := n.resolveIncludes(high); err != nil {
		return err
	}
	if withGoal {
		if high.Has(".goal") {
			return fmt.Errorf("stateconf makes the state %q itself; rename yours, or pass -G", ".goal")
		}
		all := new(data.List)
		eachState(high, func(id, function string, _ *data.List) {
			family, _, _ := strings.Cut(function, ".")
			all.Append(data.NewMap(family, id))
		})
		high.Set(".goal", data.NewMap("stateconf.set", data.NewList(data.NewMap("require", all))))
	}
	if err := n.resolveIDs(high.Map("extend")); err != nil {
		return err
	}
	return n.resolveIDs(high)
}

// climb reads the leading dots of a name: each drops the last part of base.
func climb(base, name string) (string, error) {
	rest := strings.TrimLeft(name, ".")
	parts, levels := strings.Split(base, "."), len(name)-len(rest)
	switch {
	case levels == 0:
		return name, nil
	case levels > len(parts):
		return "", fmt.Errorf("%q climbs above the top of the tree", name)
	}
	return strings.Join(append(parts[:len(parts)-levels], rest), "."), nil
}

func (n namespace) resolveIncludes(high *data.Map) (err error) {
	for _, key := range []string{"include", "exclude"} {
		items, _ := data.Items(high.Get(key))
		for i, item := range items {
			label := data.Value(n.saltenv)
			if pair, _ := item.(*data.Map); pair.Len() == 1 {
				label = pair.Keys()[0]
				item = pair.Get(label)
			}
			name, _ := item.(string)
			if !strings.HasPrefix(name, ".") || key == "exclude" && label != "sls" {
				continue
			}
			if name, err = climb(n.sls, name); err != nil {
				return err
			}
			items[i] = data.NewMap(label, name)
		}
	}
	return nil
}

// fullID turns .name into SLS::name, and .other::name into the id in a neighbouring SLS.
func (n namespace) fullID(id string) (string, error) {
	if strings.Contains(id, "::") {
		return climb(n.sls, id)
	}
	full, err := climb(n.sls+".", id)
	if dot := strings.LastIndex(full, "."); dot >= 0 {
		full = full[:dot] + "::" + full[dot+1:]
	}
	return full, err
}

func (n namespace) resolveIDs(high *data.Map) (err error) {
	eachState(high, func(id, function string, args *data.List) {
		named := false
		for _, argument := range args.Items {
			pair, _ := argument.(*data.Map)
			for key, value := range pair.All() {
				named = named || key == "name"
				err = cmp.Or(err, n.resolveRequisite(data.Str(key), value))
			}
		}
		if short, private := strings.CutPrefix(id, "."); private && !named && !strings.HasPrefix(function+".", "stateconf.") {
			args.Items = slices.Insert(args.Items, 0, data.Value(data.NewMap("name", short)))
		}
	})
	for _, key := range high.Keys() {
		if id, _ := key.(string); strings.HasPrefix(id, ".") && err == nil {
			var full string
			if full, err = n.fullID(id); high.Has(full) {
				return fmt.Errorf("%q stands for %q, which is already declared", id, full)
			}
			high.SetAt(full, high.Get(id), high.Line(id))
			high.Delete(id)
		}
	}
	return err
}

func (n namespace) resolveRequisite(key string, value data.Value) error {
	if !slices.Contains([]string{"require", "watch", "use", "listen", "onchanges", "onfail"}, strings.TrimSuffix(key, "_in")) {
		return nil
	}
	items, _ := data.Items(value)
	for _, item := range items {
		pair, _ := item.(*data.Map)
		for family := range pair.All() {
			if id := pair.Text(family); strings.HasPrefix(id, ".") {
				full, err := n.fullID(id)
				if err != nil {
					return err
				}
				pair.Set(family, full)
			}
		}
	}
	return nil
}
