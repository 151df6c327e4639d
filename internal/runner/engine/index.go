package engine

import (
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
)

// reference is an item of a requisite. The module is "id" for a bare id, and "sls" for a whole SLS.
type reference struct{ module, name string }

func (r reference) String() string {
	if r.module == "id" {
		return r.name
	}
	return r.module + ": " + r.name
}

// group is the nodes that one reference matches. All that use the reference
// share it, so that many states requiring one large SLS cost linear time.
type group struct {
	members []*node
	marks   [phases]mark
	started [phases]bool
	tallies [phases]*tally

	reactions []*reaction // to a change of any member
	causes    int         // the members that are changing, or have changed
}

// directory finds nodes, as their places in the run, by a name or a glob.
type directory struct {
	places map[string][]int
	sorted []string // made on first use, as is globs
	globs  *glob.Index
}

func (d *directory) add(name string, place int) {
	if d.places == nil {
		d.places = map[string][]int{}
	}
	d.places[name] = append(d.places[name], place)
}

func (d *directory) names() []string {
	if d.sorted == nil {
		d.sorted = slices.Sorted(maps.Keys(d.places))
	}
	return d.sorted
}

func (d *directory) find(pattern string) []int {
	places := slices.Clone(d.places[pattern])
	if !glob.IsPattern(pattern) {
		return places
	}
	if d.globs == nil {
		d.globs = glob.NewIndex(d.names())
	}
	for _, name := range d.globs.Matching(pattern) {
		places = append(places, d.places[name]...)
	}
	return places
}

// index resolves references.
type index struct {
	nodes          []*node
	byName, bySLS  directory
	byIncludingSLS map[string][]int
	groups         map[reference]*group
	hintsLookedFor int
}

func newIndex(nodes []*node) *index {
	x := &index{nodes: nodes, byIncludingSLS: map[string][]int{}, groups: map[reference]*group{}}
	x.byName.places = make(map[string][]int, len(nodes))
	for place, n := range nodes {
		x.byName.add(n.id, place)
		if name := n.Low.Text("name"); name != n.id {
			x.byName.add(name, place)
		}
		x.bySLS.add(n.Low.Text("__sls__"), place)
		includers, _ := data.Items(n.Low.Get("__sls_included_from__"))
		for _, includer := range includers {
			sls := data.Str(includer)
			x.byIncludingSLS[sls] = append(x.byIncludingSLS[sls], place)
		}
	}
	return x
}

// resolveFor leaves out what an SLS includes if that takes in n itself, which could only
// be a cycle. Formulas from before sls: reached into includes rely on this.
func (x *index) resolveFor(n *node, ref reference) *group {
	includers, _ := data.Items(n.Low.Get("__sls_included_from__"))
	if ref.module == "sls" && slices.Contains(includers, data.Value(ref.name)) {
		ref.module = slsAlone
	}
	return x.resolve(ref)
}

// slsAlone is the module of a reference to an SLS without what it includes.
const slsAlone = "sls alone"

func (x *index) resolve(ref reference) *group {
	if known := x.groups[ref]; known != nil {
		return known
	}
	var places []int
	switch ref.module {
	case "sls":
		places = append(x.bySLS.find(ref.name), x.byIncludingSLS[ref.name]...)
	case slsAlone:
		places = x.bySLS.find(ref.name)
	default:
		places = x.byName.find(ref.name)
	}
	slices.Sort(places)
	g := new(group)
	for _, place := range slices.Compact(places) {
		if n := x.nodes[place]; ref.module == "sls" || ref.module == slsAlone || ref.module == "id" || ref.module == n.Low.Text("state") {
			g.members = append(g.members, n)
		}
	}
	x.groups[ref] = g
	return g
}

// hint suggests what a reference that matches nothing may have meant.
func (x *index) hint(ref reference) string {
	if x.hintsLookedFor++; x.hintsLookedFor > diag.MostHints {
		return ""
	}
	if ref.module == "sls" {
		return diag.Suggest(ref.name, x.bySLS.names())
	}
	if places := x.byName.places[ref.name]; places != nil {
		return ` (did you mean "` + x.nodes[places[0]].label() + `"?)`
	}
	return diag.Suggest(ref.name, x.byName.names())
}
