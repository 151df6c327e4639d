package output

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/format/printable"
)

// Difference is one thing that is said of a host: a line, and perhaps lines that start as those of a unified diff do.
type Difference struct{ Title, Text string }

// Shared is the differences that exactly these hosts have.
type Shared struct {
	Hosts       []string // in order
	Differences []Difference
}

// Share lists each distinct difference once, under the hosts that have it. The largest sets of hosts come first.
func Share(byHost map[string][]Difference) []Shared {
	var inOrder []Difference
	hostsOf := map[Difference][]string{}
	for _, id := range slices.SortedFunc(maps.Keys(byHost), CompareIDs) {
		for _, difference := range byHost[id] {
			hosts := hostsOf[difference]
			if hosts == nil {
				inOrder = append(inOrder, difference)
			}
			if hosts == nil || hosts[len(hosts)-1] != id {
				hostsOf[difference] = append(hosts, id)
			}
		}
	}
	var groups []Shared
	places := map[string]int{}
	for _, difference := range inOrder {
		key := strings.Join(hostsOf[difference], "\x00")
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, Shared{Hosts: hostsOf[difference]})
		}
		group := &groups[places[key]]
		group.Differences = append(group.Differences, difference)
	}
	slices.SortStableFunc(groups, func(a, b Shared) int { return cmp.Compare(len(b.Hosts), len(a.Hosts)) })
	return groups
}

// Lines returns the text's lines, made printable.
func (d Difference) Lines() []string {
	if d.Text == "" {
		return nil
	}
	return strings.Split(printable.Text(strings.TrimSuffix(d.Text, "\n")), "\n")
}

// shared prints each group's hosts, and below them its differences in the colours of a diff.
func (p *page) shared(groups []Shared) {
	signs := map[string]color{"+": green, "-": red, "@": cyan}
	for _, group := range groups {
		heading := strings.Join(Names(group.Hosts), ", ")
		if len(group.Hosts) > 1 {
			heading += " (" + Count(len(group.Hosts), "host") + ")"
		}
		p.line(p.paint(boldGold, heading+":"))
		for _, difference := range group.Differences {
			p.line("  ", printable.Line(difference.Title))
			for _, line := range difference.Lines() {
				if c, signed := signs[line[:min(1, len(line))]]; signed {
					line = p.paint(c, line)
				}
				p.line("    ", line)
			}
		}
		p.line()
	}
}
