package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// need is one kind of requisite of one node.
type need struct {
	kind   string
	groups []*group
}

type graph struct {
	*index
	listens []listen
	// listenFaults do not count when only one id runs.
	listenFaults []error
}

// The order in which Salt runs a state's requisites. Where the state cannot react to a watch, that counts as a require.
var (
	watcherOrder = []string{"require", "require_any", "watch", "watch_any", "prereq", "onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any", "prerequired"}
	plainOrder   = append([]string{"require", "watch", "require_any"}, watcherOrder[3:]...)
)

func newGraph(ctx context.Context, env *module.Env, chunks []state.Chunk) *graph {
	nodes := make([]*node, 0, len(chunks))
	tags := make(map[string]bool, len(chunks))
	for _, chunk := range chunks {
		if n := newNode(ctx, env, chunk); !tags[n.tag] {
			tags[n.tag] = true
			nodes = append(nodes, n)
		}
	}
	g := &graph{index: newIndex(nodes)}
	for _, n := range nodes {
		g.link(n)
		g.linkListens(n)
		g.checkSpent(n)
	}
	for _, n := range nodes {
		n.precedePrereqs()
	}
	return g
}

// references reads a requisite argument.
func (n *node) references(key string) ([]reference, error) {
	value := n.Low.Get(key)
	items, ok := data.Items(value)
	if pairs, isMap := value.(*data.Map); isMap {
		for module, name := range pairs.All() {
			items = append(items, data.NewMap(module, name))
		}
	} else if !ok && value != nil {
		return nil, fmt.Errorf("%s must be a list, not %s", key, data.TypeName(value))
	}
	var refs []reference
	for _, item := range items {
		pair, _ := item.(*data.Map)
		if id, ok := item.(string); ok {
			pair = data.NewMap("id", id)
		}
		if pair.Len() == 0 {
			return refs, fmt.Errorf(`an item of %s must be an id or "module: id", not %s`, key, data.Repr(item))
		}
		function := pair.Keys()[0]
		if pair.Len() > 1 {
			n.warn("only the first key of %s counts in %s, as in Salt; give each its own dash", pair, key)
		}
		if name := pair.Get(function); name != nil {
			module, _, _ := strings.Cut(data.Str(function), ".")
			refs = append(refs, reference{module, data.Str(name)})
		}
	}
	return refs, nil
}

// groupsOf resolves a requisite argument, and leaves out what it reports as missing.
func (g *graph) groupsOf(n *node, key string) ([]*group, error) {
	if !n.Low.Has(key) {
		return nil, nil
	}
	refs, err := n.references(key)
	var groups []*group
	seen := map[*group]bool{}
	for _, ref := range refs {
		switch found := g.resolveFor(n, ref); {
		case seen[found]:
		case len(found.members) == 0:
			seen[found] = true
			err = errors.Join(err, fmt.Errorf("%s names %q, which is not declared in this run%s", key, ref, g.hint(ref)))
		default:
			seen[found] = true
			groups = append(groups, found)
		}
	}
	return groups, err
}

func (g *graph) link(n *node) {
	order := plainOrder
	if n.watches() {
		order = watcherOrder
	}
	for _, kind := range order {
		if !n.Low.Has(kind) {
			continue
		}
		groups, err := g.groupsOf(n, kind)
		n.fault(err)
		if !n.watches() {
			kind = strings.Replace(kind, "watch", "require", 1)
		}
		n.addNeed(kind, groups...)
	}
}

func (n *node) addNeed(kind string, groups ...*group) {
	switch last := len(n.needs) - 1; {
	case len(groups) == 0:
	case last >= 0 && n.needs[last].kind == kind:
		n.needs[last].groups = append(n.needs[last].groups, groups...)
	default:
		n.needs = append(n.needs, need{kind, groups})
	}
}

// precedePrereqs makes what a prereq names wait for n, also where the compiler could not see the match, as with a glob.
func (n *node) precedePrereqs() {
	for target := range n.needed("prereq") {
		target.precededBy = append(target.precededBy, n)
		target.addNeed("prerequired", &group{members: []*node{n}})
	}
}

// needed yields the nodes that the requisites of these kinds name.
func (n *node) needed(kinds ...string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, need := range n.needs {
			if !slices.Contains(kinds, need.kind) {
				continue
			}
			for _, g := range need.groups {
				for _, member := range g.members {
					if !yield(member) {
						return
					}
				}
			}
		}
	}
}

// checkSpent warns of what the compiler passes over without a word, as Salt's does.
func (g *graph) checkSpent(n *node) {
	for _, key := range []string{"require_in", "watch_in", "prereq_in", "onfail_in", "onchanges_in", "use", "use_in"} {
		if !n.Low.Has(key) {
			continue
		}
		refs, err := n.references(key)
		if err != nil {
			n.warn("%v; it has no effect, as in Salt", err)
		}
		for _, ref := range refs {
			if (ref.module == "id" || strings.HasPrefix(key, "use")) && len(g.resolve(ref).members) == 0 {
				n.warn("%s names %q, which is not declared in this run%s; it has no effect, as in Salt", key, ref, g.hint(ref))
			}
		}
	}
}

// check returns the nodes to run, and the faults in them and in all that they need.
func (g *graph) check(onlyID string) (roots []*node, err error) {
	var errs []error
	if onlyID == "" {
		roots, errs = g.nodes, g.listenFaults
	} else if roots = slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.id != onlyID }); len(roots) == 0 {
		return nil, fmt.Errorf("no state has the id %q%s", onlyID, g.hint(reference{"id", onlyID}))
	}
	var search cycleSearch
	for _, n := range roots {
		search.visit(n, applying)
	}
	var own []error
	for _, n := range g.nodes {
		if n.marks != [phases]mark{} {
			own = append(own, n.faults...)
		}
	}
	// The chunks of one list of names share their faults.
	seen := map[string]bool{}
	return roots, errors.Join(slices.DeleteFunc(append(own, errs...), func(err error) bool {
		repeated := seen[err.Error()]
		seen[err.Error()] = true
		return repeated
	})...)
}
