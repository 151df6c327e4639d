package cli

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestHelpOfAFunction(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		"web1 state.apply":                 {"xssh TARGET state.apply [MODS] [KEY=VALUE]...", "Only predict the changes."},
		"state.sls_id motd":                {"xssh TARGET state.sls_id ID MODS"},
		"-c /nowhere --local pillar.get a": {"xssh TARGET pillar.get KEY", "(Required.)", "(Default ':'.)"},
		"-N web cmd.run uptime":            {"xssh TARGET cmd.run", "As a state, in an SLS file:"},
		"web1 state.single file.symlink":   {"    file.symlink:\n      - name: NAME\n      - target: TARGET"},
		"file.managed":                     {"state.single file.managed NAME", "contents_pillar", "Example:"},
		"salt.state":                       {"As a step"},
		"--run state.sls":                  {"xssh --run state.sls MODS", "The SLS names of the orchestration."},
		"jobs.list_jobs":                   {"xssh --run jobs.list_jobs", "search_target"},
		"web1 pkg":                         {"Functions:\n", "pkg.version", "States:\n", "pkg.installed"},
		"web1":                             {"Exit status:"},
		"-r web1 ls":                       {"Exit status:"},
	} {
		wantParts(t, runBare(t, exitOK, append(strings.Fields(line), "--help")...), want...)
	}
	for line, meant := range map[string]string{
		"web1 test.pign": "test.ping", "--run manage.statsu": "manage.status", "web1 state.single file.manged": "file.managed",
	} {
		wantParts(t, runBare(t, exitUsage, append(strings.Fields(line), "-h")...), `did you mean "`+meant)
	}
}

func TestTheHelpFitsItsWidthAndItsExamplesParse(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(runBare(t, exitOK, "--help")) {
		if len(line) > helpWidth+1 {
			t.Errorf("too wide: %s", line)
		}
	}
	for _, s := range helpSections() {
		for _, example := range s.examples {
			words, _ := shlex.Split(example[0])
			err := parse(words[1:], nil, nil, func(in invocation) (err error) {
				switch words := in.flags.words; {
				case in.flags.help:
					runBare(t, exitOK, append(words, "--help")...)
				case in.flags.run:
					args, _ := functionArgs(words[1:], nil)
					_, err = saltrun.Lookup(words[0]).Bind(args)
				case len(words) > 1 && module.Lookup(words[1]) == nil:
					t.Errorf("%s names no function", example[0])
				}
				return err
			})
			if err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	}
}
