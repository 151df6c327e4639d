package thin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestRoundTrips(t *testing.T) {
	dir := t.TempDir()
	sources := map[string]string{
		"app/conf.j2":       `{% from "app/map.jinja" import port %}{% from "./lib.jinja" import x %}{% include "absent" ignore missing %}{{ port }}{{ x }}`,
		"app/map.jinja":     `{% import_yaml "app/defaults.yaml" as d %}{% set port = d.port %}`,
		"app/lib.jinja":     `{% set x = 1 %}`,
		"app/defaults.yaml": "port: 80",
		"large":             strings.Repeat("x", 2*wire.MaxInline),
	}
	for i := range 60 {
		sources[fmt.Sprintf("site/%d/page", i)] = strings.Repeat("p", 5000+i)
	}
	files := fileTree(t, sources)
	job := testJob{Chunks: []state.Chunk{
		chunk("file", "managed", dir+"/conf", "source", []string{"salt://app/web1.j2", "salt://app/conf.j2"}, "template", "jinja"),
		chunk("file", "managed", dir+"/large", "source", "salt://large"),
		chunk("file", "recurse", dir+"/site", "source", "salt://site/"),
	}}
	// The first run streams the large file, and fetches the small ones that it lacks all at once.
	for _, want := range []int{3, 1} {
		p := startProcess(t, runnerCommand(t, t.TempDir()), nil)
		testkit.Check(t, p.session.configureFor(testSetup{Files: files, Opts: data.NewMap("grains", p.session.Grains())}))
		results, err := applyJob(t.Context(), p.session, job)
		testkit.Check(t, err)
		for tag, result := range results {
			if result.Get("result") != true {
				t.Errorf("%s: %s", tag, result.Text("comment"))
			}
		}
		if got := p.roundTrips(); got != want {
			t.Errorf("%d round trips after the greeting, want %d", got, want)
		}
	}
}
