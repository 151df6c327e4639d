package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// The views hold what the page shows. The template escapes markup, and its function "text" control characters.
type (
	pageView struct {
		*Run
		Style              template.CSS
		Missing            string
		SLS                []string
		Shared             []sharedList
		Sections           []sectionView
		Steps              []stepView
		Groups, MoreGroups []groupView
	}
	sectionView struct {
		Status controller.Status
		Label  string
		Hosts  []*hostView
	}
	groupView struct {
		Name     string
		Hosts    int
		Sections []sectionView
	}
	hostView struct {
		*Host
		ID, Summary, Value string
		Number             int
		Open               bool
		Notable, Clean     []stateView
		Differences        []differenceView
	}
	stateView struct {
		outcome.State
		Title   string
		Elapsed time.Duration
		Details []detailView
	}
	detailView struct {
		Name  string
		Lines []lineView
	}
	lineView struct{ Class, Text string }
)

func encodeHTML(r *Run) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": printable.Text, "brief": brief, "count": output.Count,
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = page.Execute(&b, r.view())
	return b.Bytes(), err
}

func (r *Run) view() pageView {
	const mostOpenHosts, mostOpenGroups = 3, 12
	var hosts []*hostView
	members := map[string][]*hostView{}
	failures := len(r.idsByStatus()[controller.Failed])
	for i, id := range r.ids() {
		h := r.Hosts[id].view()
		h.ID, h.Number = id, i
		h.Open = len(r.Hosts) == 1 || h.Status == controller.Failed && failures <= mostOpenHosts
		hosts = append(hosts, h)
		groups := h.Groups
		if len(groups) == 0 {
			groups = []string{""}
		}
		for _, group := range groups {
			members[group] = append(members[group], h)
		}
	}
	var groups []groupView
	for _, name := range slices.SortedFunc(maps.Keys(members), output.CompareIDs) {
		groups = append(groups, groupView{name, len(members[name]), r.sections(members[name])})
	}
	slices.SortStableFunc(groups, func(a, b groupView) int { return a.worst() - b.worst() })
	shown := min(len(groups), mostOpenGroups)
	return pageView{
		Run: r, Style: template.CSS(pageStyle), Missing: r.missing(), Sections: r.sections(hosts), Steps: r.stepViews(),
		Groups: groups[:shown], MoreGroups: groups[shown:], SLS: slices.DeleteFunc(r.sls(), func(name string) bool { return name == "" }),
		Shared: r.sharedLists(),
	}
}

func (g groupView) worst() int {
	return slices.IndexFunc(g.Sections, func(s sectionView) bool { return len(s.Hosts) > 0 })
}

// sections sorts hosts into one section for each status.
func (r *Run) sections(hosts []*hostView) []sectionView {
	var sections []sectionView
	for _, status := range statuses {
		others := func(h *hostView) bool { return h.Status != status }
		sections = append(sections, sectionView{status, r.label(status), slices.DeleteFunc(slices.Clone(hosts), others)})
	}
	return sections
}

func (h *Host) view() *hostView {
	v := &hostView{Host: h}
	states, areStates := outcome.States(h.Return)
	counts := map[outcome.Verdict]int{}
	for _, s := range states {
		counts[s.Verdict]++
		state := stateView{s, title(s), time.Duration(s.Milliseconds * float64(time.Millisecond)), details(s.Changes)}
		if s.Verdict == outcome.Clean && s.Warnings == nil {
			v.Clean = append(v.Clean, state)
		} else {
			v.Notable = append(v.Notable, state)
		}
	}
	if areStates {
		v.Summary = output.Count(len(states), "state")
		for _, verdict := range []outcome.Verdict{outcome.Failed, outcome.Changed, outcome.Pending} {
			if counts[verdict] > 0 {
				v.Summary += fmt.Sprintf(", %d %s", counts[verdict], verdict)
			}
		}
	} else if output.HoldsDifferences(h.Return) {
		v.Differences = differenceViews(h.differences())
		v.Summary = summaryOf(v.Differences)
	} else if h.Return != nil && (len(h.Errors) == 0 || !slices.Equal(outcome.Texts(h.Return), h.Errors)) {
		v.Value = output.Nested(h.Return)
		if !strings.Contains(v.Value, "\n") {
			v.Summary = v.Value
		}
	}
	if len(h.Errors) > 0 {
		v.Summary = h.reason()
	}
	v.Summary = runewidth.Truncate(v.Summary, 200, "...")
	return v
}

// details lays a state's changes out by key.
func details(changes data.Value) []detailView {
	m, ok := changes.(*data.Map)
	if !ok && data.Truth(changes) {
		m = data.NewMap("changes", changes)
	}
	var views []detailView
	for key, value := range m.All() {
		text, isText := value.(string)
		if !isText {
			text = output.Nested(value)
		}
		view := detailView{Name: data.Str(key)}
		for line := range strings.Lines(text) {
			shown := diffLine(strings.TrimSuffix(line, "\n"))
			if !isText || !strings.HasPrefix(text, "---") {
				shown.Class = ""
			} else if len(view.Lines) < 2 { // the names of the two files
				shown.Class = "hunk"
			}
			view.Lines = append(view.Lines, shown)
		}
		if view.Lines != nil {
			views = append(views, view)
		}
	}
	return views
}
