package nested

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestFilterBy(t *testing.T) {
	m := data.NewMap
	for _, c := range []struct {
		fact   data.Value
		choice Choice
		want   string
	}{
		{"Debian", Choice{}, "{'pkg': {'name': 'apache2'}}"},
		{data.NewList("other", "Debian"), Choice{}, "{'pkg': {'name': 'apache2'}}"},
		{"other", Choice{}, "None"},
		{"other", Choice{Default: "plain"}, "text"},
		{"Debian", Choice{Base: "base", Merge: m("pkg", m("hold", true))}, "{'pkg': {'name': 'apache2', 'version': 1, 'hold': True}}"},
		{"plain", Choice{Base: "base"}, "the base entry is a map, so the picked entry must be one too"},
		{"plain", Choice{Merge: m("a", 1)}, "cannot merge a map over text"},
		{"Debian", Choice{Merge: "x"}, "merge must be a map, not text"},
	} {
		table := m("base", m("pkg", m("name", "httpd", "version", 1)), "Deb*", m("pkg", m("name", "apache2")), "plain", "text")
		got, err := FilterBy(table, m("os", c.fact), "os", c.choice)
		if err != nil {
			got = err.Error()
		}
		if data.Str(got) != c.want {
			t.Errorf("%v, %v: got %v, want %s", c.fact, c.choice, got, c.want)
		}
	}
}
