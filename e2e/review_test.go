package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestTheWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	actionlint := testkit.NeedProgram(t, "actionlint")
	testkit.NeedProgram(t, "shellcheck") // without it, actionlint passes over the commands
	workflows := testkit.Must(filepath.Glob("../examples/ci/*.yml"))
	if out, err := exec.Command(actionlint, workflows...).CombinedOutput(); err != nil || len(workflows) < 3 {
		t.Errorf("%v: %v\n%s", workflows, err, out)
	}
}

// jobScript returns the commands of one job of the review workflow, less the one that installs xssh.
func jobScript(t *testing.T, job string) (script string) {
	const path = "../examples/ci/review.yml"
	workflow := testkit.Must(yamlio.Load(path, readFile(t, path), yamlio.Salt)).(*data.Map)
	steps, _ := data.Items(workflow.Map("jobs").Map(job).Get("steps"))
	for _, step := range steps {
		if step := step.(*data.Map); step.Has("run") && step.Text("name") != "Install xssh" {
			script += step.Text("run") + "\n"
		}
	}
	return script
}

func TestAChangeIsReviewedByHandAndByTheWorkflow(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "git")
	s := newSandbox(t, []string{"web1"}, map[string]string{
		"Saltfile":      "salt-ssh: {config_dir: etc}",
		".gitignore":    "/bin\n/home\n/var\n/temp\n",
		"salt/top.sls":  "base: {'*': [motd]}",
		"salt/motd.sls": "/etc/motd: {file.managed: [source: salt://motd.j2, template: jinja]}",
		"salt/motd.j2":  "Welcome\n",
		"bin/gh":        "#!/bin/sh\nfor last; do :; done; sed 's/^/posted: /' \"$last\"",
	})
	const commit = "git add -A && git -c user.name=test -c user.email=test@example.test commit -qm change\n"
	wantMotd := func(want string) {
		t.Helper()
		if got := s.step("sh web1 cat /etc/motd").stdout; got != want {
			t.Errorf("the host has %q", got)
		}
	}
	s.asNewUser("git init -qb main\n" + commit + "xssh '*' state.apply\ngit checkout -qb change")

	s.write("salt/motd.j2", "Welcome to {{ grains.id }}\n")
	s.asNewUser(strings.Join(shellBlocks(t, "../docs/how-to/review-a-change.md"), "")+commit,
		"+Welcome to web1", "Plan: 1 state to change on 1 host, 0 hosts unchanged.", "Total: 1 state changed on 1 host")
	wantMotd("Welcome to web1\n")

	s.write("salt/motd.j2", "Approved\n")
	const runner = "mkdir -p temp; export RUNNER_TEMP=$PWD/temp GITHUB_STEP_SUMMARY=$PWD/temp/summary XSSH_PLAN_KEY=0123456789abcdef0123456789abcdef\n"
	s.asNewUser(commit+runner+jobScript(t, "comment"), "posted: +Approved")
	s.asNewUser(runner+": > temp/summary\n"+jobScript(t, "plan")+"sed 's/^/summary: /' temp/summary", "summary: +Approved")
	wantMotd("Welcome to web1\n")
	s.asNewUser(runner + jobScript(t, "apply"))
	wantMotd("Approved\n")
}
