package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestReportsNameTheCommitsThatTheLockPins(t *testing.T) {
	t.Parallel()
	formula := gittest.Init(t, t.TempDir())
	pinned := formula.Commit("app.sls", "pinned: test.nop")
	formula.Git("tag", "unread")
	f := newFleet(t, map[string]string{
		"config": "fileserver_backend: [roots, gitfs]\ngitfs_remotes: ['" + formula.URL() + "']\n",
		"roster": "web1: {}\nweb2: {}\n", "salt/top.sls": "", ".gitignore": "/var\n/run*\n",
	})
	f.run(exitUsage, "--offline", "--run", "fileserver.lock")
	stdout, _ := f.run(exitOK, "--run", "fileserver.lock")
	wantParts(t, stdout, f.path("xssh.lock"), pinned)
	formula.Commit("app.sls", "newer: test.nop")
	stdout, _ = f.run(exitOK, "--run", "fileserver.update")
	wantParts(t, stdout, "True")
	own := gittest.Init(t, f.dir).Commit()
	wantCommits := func(name string, want ...report.Commit) {
		t.Helper()
		if diff := cmp.Diff(want, testkit.Must(report.Read(f.path(name))).Commits); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	clean, remote := report.Commit{Source: report.Site, Ref: "master", ID: own}, report.Commit{Source: formula.URL(), Ref: "master", ID: pinned}
	dirty := clean
	dirty.Dirty = true

	args := []string{"--offline", "*", "state.show_sls", "app"}
	for _, format := range []string{"json", "html", "xml", "md"} {
		args = append(args, "--report", f.path("run."+format))
	}
	stdout, _ = f.run(exitOK, args...)
	wantParts(t, stdout, "pinned")
	wantCommits("run.json", clean, remote)
	for _, name := range []string{"run.html", "run.xml", "run.md"} {
		wantParts(t, f.read(name), own, pinned, formula.URL())
	}

	for shard := range 2 {
		f.run(exitOK, "--offline", "*", "state.check", "app", fmt.Sprintf("--shard=%d/2", shard+1), "--report", f.path(fmt.Sprint("run", shard, ".json")))
		f.write("salt/top.sls", "# edited")
	}
	f.run(exitOK, "--merge-reports", f.path("run0.json"), f.path("run1.json"), "--report", f.path("run.json"), "--report", f.path("run.html"))
	wantCommits("run.json", clean, remote, dirty)
	wantParts(t, f.read("run.html"), own+"-dirty")

	id := controller.NewJobID()
	f.run(exitOK, "--jid", id, "web1", "state.apply", "app")
	f.run(exitOK, "--run", "jobs.lookup_jid", id, "--report", f.path("run.json"))
	wantCommits("run.json", report.Commit{Source: report.Site, ID: own, Dirty: true}, remote)

	testkit.Check(t, os.Remove(f.path("xssh.lock")))
	testkit.Check(t, os.RemoveAll(formula.Dir))
	_, stderr := f.run(exitUsage, "*", "test.ping")
	wantParts(t, stderr, "cannot fetch "+formula.URL())
	if connections := f.server.Connections.Load(); connections != 1 {
		t.Errorf("only the run that was applied should have connected, not %d", connections)
	}
}

func TestGitPillar(t *testing.T) {
	t.Parallel()
	served := t.TempDir()
	repo, server := gittest.Init(t, served+"/pillar"), gittest.NewServer(t, served, "me", "hunter2")
	server.Start()
	repo.Commit("top.sls", "base: {'*': [app]}\nfeature/x: {'*': [app]}\n", "app.sls", "\nport: 80\n")
	for branch, text := range map[string]string{"feature/x": "port: 81", "unlisted": "port: 82"} {
		repo.Git("checkout", "-qb", branch, "master")
		repo.Commit("app.sls", text)
	}
	f := newFleet(t, map[string]string{
		"config": "pillar_opts: True\next_pillar: [git: ['__env__ " + strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/pillar']]\n",
		"roster": "web1: {}\n",
	})
	if stdout, _ := f.run(exitOK, "--local", "pillar.items"); strings.Contains(stdout, "hunter2") || !strings.Contains(stdout, server.URL) {
		t.Errorf("the config should be in the pillar without its password:\n%s", stdout)
	}
	testkit.Check(t, os.Remove(f.path("master")))
	f.run(exitOK, "--local", "--run", "fileserver.lock")
	repo.Git("checkout", "-q", "feature/x")
	repo.Commit("app.sls", "port: after the lock")
	for want, args := range map[string][]string{
		"master " + server.URL + "/pillar app.sls:2": {"pillar.explain", "port"},
		"81": {"pillar.get", "port", "pillarenv=feature/x"},
	} {
		stdout, stderr := f.run(exitOK, append([]string{"--local"}, args...)...)
		if wantParts(t, stdout, want); stderr != "" {
			t.Errorf("%q warns: %s", args, stderr)
		}
	}
	for want, arg := range map[string]string{`there is no pillarenv "featur/x"`: "pillarenv=featur/x", "its top file is only for base": "saltenv=unlisted"} {
		stdout, _ := f.run(exitFailed, "--local", "pillar.items", arg)
		wantParts(t, stdout, want)
	}
}
