package compile

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// reaching are the arguments that change another declaration, or copy from one.
var reaching = []string{"require_in", "watch_in", "onfail_in", "onchanges_in", "prereq", "prereq_in", "use", "use_in"}

// For each item of a list, Salt handles all the earlier items again, and
// state.show_lowstate shows the repeats. They mean nothing and cost quadratic
// time, so beyond this many items they are left out.
const mostRepeated = 50

// site is a block and the declaration that it is in.
type site struct {
	*declaration
	part *block
}

func (s site) reference() reference { return reference{s.part.module, s.id} }

// addition is an argument on its way to another block.
type addition struct {
	to       reference
	argument data.Value
	from     site
	because  string // the requisite that asks for it
}

// reverser gathers the additions first, so that none feeds another.
type reverser struct {
	*tree
	names     []string // of the targets, in the order first met
	additions map[string][]addition
	bySLS     map[string][]reference
	byName    map[string]reference
}

// reverseRequisites turns each _in requisite around, pairs prereq with prerequired, and copies what use asks for.
func (t *tree) reverseRequisites(disabled []string) {
	t.byArgument = nil // extend may have changed names
	r := reverser{tree: t, additions: map[string][]addition{}}
	for _, d := range t.declarations {
		for _, b := range d.blocks {
			for _, argument := range b.args {
				if key, value := first(argument); slices.Contains(reaching, key) && !slices.Contains(disabled, key) {
					r.follow(site{d, b}, key, value)
				}
			}
		}
	}
	reported := map[addition]bool{}
	for _, name := range r.names {
		for _, a := range r.additions[name] {
			if t.inExcludedSLS(a.from.declaration) {
				continue
			}
			target, err := t.findOne(a.to)
			if err == nil {
				target.block(a.to.module).merge(a.argument)
				continue
			}
			if a.argument = nil; !reported[a] {
				reported[a] = true
				t.faults = append(t.faults, diag.Errorf(a.from.part.pos, "%q: %s names \"%s: %s\", which %w", a.from.id, a.because, a.to.module, name, err))
			}
		}
	}
}

func (r *reverser) follow(from site, key string, value data.Value) {
	items, isList := data.Items(value)
	if pairs, ok := value.(*data.Map); ok {
		for module, name := range pairs.All() {
			items = append(items, data.NewMap(module, name))
		}
	}
	var targets []reference
	for _, item := range items {
		if !data.Truth(item) {
			continue // as a template leaves it; the engine warns
		}
		ref, err := parseReference(key, item)
		if err != nil {
			if key != "prereq" { // verify has said so
				r.faults = append(r.faults, diag.Errorf(from.part.pos, "%q: %w", from.id, err))
			}
			continue
		}
		if !isList || len(items) > mostRepeated {
			targets = nil
		}
		switch ref.module {
		case "sls":
			targets = slices.Clip(r.inSLS(ref.name))
		case "", "id":
			if ref = r.bare(ref.name); ref.module == "" {
				continue // the engine reports it
			}
			fallthrough
		default:
			targets = append(targets, ref)
		}
		for _, target := range targets {
			r.reach(from, key, target)
		}
	}
}

func (r *reverser) reach(from site, key string, target reference) {
	add := func(to reference, argument data.Value) {
		if r.additions[to.name] == nil {
			r.names = append(r.names, to.name)
		}
		r.additions[to.name] = append(r.additions[to.name], addition{to, argument, from, key})
	}
	requisite := func(name string, on reference) data.Value {
		return data.NewMap(name, data.NewList(data.NewMap(on.module, on.name)))
	}
	lend := func(lender, borrower site) {
		for _, argument := range lender.part.args {
			if name, _ := first(argument); lendable(name) && argument.(*data.Map).Len() == 1 && !borrower.part.has(name) {
				add(borrower.reference(), data.Clone(argument))
			}
		}
	}
	if key == "prereq_in" {
		add(from.reference(), requisite("prerequired", target))
	}
	if key != "prereq" && key != "use" && key != "use_in" {
		add(target, requisite(strings.TrimSuffix(key, "_in"), from.reference()))
		return
	}
	for _, d := range r.find(target) {
		switch other := (site{d, d.block(target.module)}); key {
		case "prereq":
			add(other.reference(), requisite("prerequired", from.reference()))
		case "use":
			lend(other, from)
		case "use_in":
			lend(from, other)
		}
	}
}

func lendable(name string) bool {
	switch name {
	case "", "name", "names", "require", "watch", "onfail", "onfail_stop", "onchanges":
		return false
	}
	return !slices.Contains(reaching, name)
}

func (r *reverser) inSLS(sls string) []reference {
	if r.bySLS == nil {
		r.bySLS = map[string][]reference{}
		for _, d := range r.declarations {
			for _, b := range d.blocks {
				r.bySLS[d.sls] = append(r.bySLS[d.sls], reference{b.module, d.id})
			}
		}
	}
	return r.bySLS[sls]
}

// bare returns the first block with that id, or else with that name.
func (r *reverser) bare(name string) reference {
	if d := r.byID[name]; d != nil && len(d.blocks) > 0 {
		return reference{d.blocks[0].module, name}
	}
	if r.byName == nil {
		r.byName = map[string]reference{}
		for _, d := range slices.Backward(r.declarations) {
			for _, b := range slices.Backward(d.blocks) {
				for _, argument := range b.args {
					if pairs, _ := argument.(*data.Map); pairs.Has("name") {
						r.byName[pairs.Text("name")] = reference{b.module, d.id}
					}
				}
			}
		}
	}
	return r.byName[name]
}
