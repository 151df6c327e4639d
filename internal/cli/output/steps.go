package output

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// statesOfHosts returns the hosts' state returns that a step's changes hold, or nil for any other changes.
func statesOfHosts(changes data.Value) *data.Map {
	m, _ := changes.(*data.Map)
	if m.Text("out") != "highstate" || m.Len() != 2 {
		return nil
	}
	return m.Map("ret")
}

// indentedHosts prints each host's return as it would be printed on its own, in the column of a state's values.
func (p *page) indentedHosts(hosts *data.Map) {
	for id, value := range hosts.All() {
		areStates := outcome.AreStates(value)
		inner := page{options: p.options}
		inner.host(result{id: data.Str(id), value: value, failed: !areStates}, data.Str(id))
		for line := range strings.Lines(inner.String()) {
			p.line(spaces(valueColumn), strings.TrimSuffix(line, "\n"))
		}
	}
}
