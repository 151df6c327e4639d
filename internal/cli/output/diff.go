package output

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// DifferencesOf returns what there is to say of any result: the sections of a comparison, the states that are not clean, or the value itself.
func DifferencesOf(value data.Value, failed bool) (differences []Difference) {
	m, isMap := value.(*data.Map)
	switch states, areStates := outcome.States(value); {
	case areStates:
		return StateDifferences(states)
	case isComparison(m):
		for _, fault := range outcome.Texts(m.Get("errors")) {
			differences = append(differences, Difference{"failed", Quoted(fault)})
		}
		return append(differences, sectionsOf(m.Text("diff"))...)
	case isDrift(m):
		drift := newPlanned()
		drift.addDrift("", m)
		return drift.differences[""]
	case failed && !isMap:
		for _, fault := range outcome.Texts(value) {
			differences = append(differences, Difference{"failed", Quoted(fault)})
		}
		return differences
	case failed:
		return []Difference{{"failed", Quoted(Nested(value))}}
	case value == nil || isMap && m.Len() == 0:
		return nil
	}
	return []Difference{{"returned", Quoted(Nested(value))}}
}

// HoldsDifferences reports whether a result is that of state.diff or of inventory.status.
func HoldsDifferences(value data.Value) bool {
	m, _ := value.(*data.Map)
	return isComparison(m) || isDrift(m)
}

func isDrift(m *data.Map) bool { return m.Has("status") && m.Has("pending") && !m.Has("errors") }

func isComparison(m *data.Map) bool { return m.Has("added") && m.Has("removed") && m.Has("diff") }

// sectionsOf splits the text of a comparison at its titles, which are the lines that no diff could hold.
func sectionsOf(text string) (sections []Difference) {
	var start, at int
	for line := range strings.Lines(text) {
		if at += len(line); sections == nil || !strings.ContainsAny(line[:1], ` +-@\`) {
			sections, start = append(sections, Difference{Title: strings.TrimSuffix(line, "\n")}), at
		}
		sections[len(sections)-1].Text = text[start:at]
	}
	return sections
}

// diffPage shows each distinct difference once, under the hosts that share it.
func (p *Printer) diffPage() string {
	byHost := map[string][]Difference{}
	for _, r := range p.held {
		byHost[r.id] = DifferencesOf(r.value, r.failed)
	}
	page := page{options: p.options}
	if page.shared(Share(byHost)); page.Len() == 0 {
		return "No differences on " + Count(p.hosts, "host") + "."
	}
	return page.String()
}
