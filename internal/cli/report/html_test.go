package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
)

func wantInPage(t *testing.T, run *Run, parts ...string) string {
	t.Helper()
	_, page := write(t, "r.html", run)
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("no %q in %.5000s", part, strings.Replace(page, pageStyle, "", 1))
		}
	}
	return page
}

func TestPageNamesSLSUserAndCommit(t *testing.T) {
	run := sample()
	run.Selection, run.User, run.Controller = arg.Some("mods=web"), "<ops>", "bastion"
	run.Commits = []Commit{{Source: Site, Ref: "main", ID: "abc123", Dirty: true}}
	wantInPage(t, run, "state.apply mods=web", "&lt;ops&gt; on bastion", "site main at <code>abc123-dirty", `<dt>SLS</dt><dd class="long">web</dd>`)
}

func TestPageShowsADifferenceOnceAboveTheHostsThatShareIt(t *testing.T) {
	run := &Run{Function: "state.diff", Target: "*", Hosts: map[string]*Host{}}
	for i := range 1000 {
		value := data.NewMap("added", nil, "removed", nil, "diff", "changed: <conf>\n@@ -1 +1 @@\n-old\n+<new>\n")
		run.Hosts[fmt.Sprint("web", i+1)] = &Host{Status: controller.Changed, Return: value}
	}
	page := wantInPage(t, run, "<h2>Differences</h2>", ">1000 hosts</span>", "<h3>changed: &lt;conf&gt;</h3>", `<span class="del">-old</span>`)
	if shared, _, _ := strings.Cut(page, "<h2>Groups"); strings.Count(shared, "&lt;new&gt;") != 1 {
		t.Errorf("the difference is not there once: %s", shared)
	}
}

func TestPageOfADryRunIsAPlan(t *testing.T) {
	run := sample()
	run.Test, run.Hosts["web2"].Return = true, states(nil, "", data.NewMap("mode", "0644"))
	wantInPage(t, run, "<h2>Failures</h2>", `<h2>Plan <span class="quiet">without 2 hosts that`, "<h3>would change: config (file.managed)", `<h3 class="failed">failed: config`)
}

func TestMergeNamesEveryUserAndController(t *testing.T) {
	first, second := shard(1, 2, "a"), shard(2, 2, "b")
	first.User, first.Controller, second.User, second.Controller = "ci", "job1", "ci", "job2"
	path, _ := write(t, "r.json", second)
	second, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	merged, err := Merge(first, second)
	if err != nil {
		t.Fatal(err)
	}
	wantInPage(t, merged, "<dd>ci on job1, job2</dd>")
}
