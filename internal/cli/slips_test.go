package cli

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/compat/shlex"
)

func TestSlipsStopTheRun(t *testing.T) {
	const (
		touch = "'touch @DIR@/ran'"
		top   = "base: {'*': [site]"
	)
	for i, test := range []struct {
		line, file, text string
		status           int
		want             string
	}{
		{line: "web1 cmd.run " + touch + " test=True", status: exitUsage, want: "no dry run"},
		{line: "web1 cmd.run " + touch + " dry_run=True", status: exitUsage, want: "no dry run"},
		{line: "web1 file.remove @DIR@/roster Test=True", status: exitUsage, want: "Test"},
		{line: "--local own.act test=True", status: exitUsage, want: "no dry run"},
		{line: "--local own.careful test=True", want: "predicted"},
		{line: "--local test.kwarg test=True", want: "test"},
		{line: "--local cmd.run " + touch + " cdw=/", status: exitFailed, want: `"cwd"`},
		{line: "web1 state.single cmd.run " + touch + " dry-run=True", status: exitUsage, want: `"test"`},
		{line: "web1 state.single cmd.run " + touch + " pilar={}", status: exitUsage, want: `"pillar"`},
		{line: "--local state.single cmd.run " + touch + " tset=1", status: exitFailed, want: `"test"`},

		{line: "-r web1 " + touch + " test=True", status: exitUsage, want: "no dry run"},
		{line: "-r web1 touch -i @DIR@/ran", status: exitUsage, want: "-i"},
		{line: "-r web1 touch @DIR@/ran --verbose", status: exitUsage, want: "--verbose"},
		{line: "-r web1 touch -- @DIR@/ran", status: exitUsage, want: "--"},
		{line: "-r web1 uname -r", status: exitUsage, want: "-r"},
		{line: "-r web1 'echo a test=True' -s", want: "a test=True"},
		{line: "web1 -r -s -- echo a -s", want: "a -s"},
		{line: "web1 pwd -r --out=json", want: `"retcode": 0`},

		{line: "--local state.apply saltenv=qaa", status: exitUsage, want: `"qaa"`},
		{line: "--local state.apply pillarenv=bsae", status: exitUsage, want: `did you mean "base"`},
		{line: "--local pillar.items pillarenv=qa", status: exitUsage, want: `"qa"`},
		{line: "--local pillar.items pillarenv=base", want: "local"},
		{line: "--local state.apply", file: "minion.d/a.conf", text: "pillarenv: prod", status: exitUsage, want: `"prod"`},
		{line: "--local state.apply exclude=stie", status: exitFailed, want: `did you mean "site"`},
		{line: "--local state.apply exclude=touched", status: exitFailed, want: "{id: touched}"},
		{line: "--local state.apply 'exclude=[{id: tuoched}]'", status: exitFailed, want: `did you mean "touched"`},
		{line: "--local state.apply 'exclude=[{id: elsewhere}, oth*, {id: touched}]'", want: "kept"},

		{line: "--local state.apply", file: "salt/top.sls", text: top + ", 'N@wbe': [other]}", status: exitFailed, want: `did you mean "web"`},
		{line: "--local state.apply", file: "salt/top.sls", text: top + ", 'not (a or b)': [other]}", status: exitFailed, want: `"(a"`},
		{line: "--local state.apply", file: "salt/top.sls", text: top + ", '( a or G@os:b)': [other]}", status: exitFailed, want: `"G@os:b)"`},
		{line: "--local state.apply", file: "pillar/top.sls", text: "base: {'N@wbe': [x]}", status: exitFailed, want: "top.sls:1"},
		{line: "--local state.apply", file: "salt/top.sls", text: top + ", 'N@retired': [other]}", status: exitFailed, want: `"retired"`},
		{line: "--local state.show_lowstate", file: "salt/top.sls", text: top + ", 'N@retired': [other]}", want: `no group "retired"`},
		{line: "--local pillar.items", file: "pillar/top.sls", text: "base: {retired: [match: nodegroup, x]}", want: `no group "retired"`},
		{line: "--local pillar.items", file: "pillar/top.sls", text: "base: {'not N@retired': [x]}", status: exitFailed, want: `"retired"`},
		{line: "--local state.show_top", file: "salt/top.sls", text: top + ", 'N@wbe': [other]}", want: "wbe"},

		{line: "-C 'not G@rol:db' cmd.run " + touch, status: exitUsage, want: `did you mean "role"`},
		{line: "-C 'not G@site:zoen:a' cmd.run " + touch, status: exitUsage, want: "site:zoen"},
		{line: "-N others cmd.run " + touch, status: exitUsage, want: `"os"`},
		{line: "-C 'not ( G@role:db or G@site:zone:a or not G@os:b ) or E@(w)' inventory.show", want: "web1"},

		{line: "--local state.apply", file: "minion.d/a.conf", text: "\nTest: True", status: exitUsage, want: `a.conf:2: unknown setting "Test"`},
		{line: "--local state.apply --pillar-root @DIR@/nowhere", status: exitUsage, want: "nowhere"},
		{line: "web1 state.apply --saltfile @DIR@/file", file: "file", text: "salt-ssh: {roster_fiel: x}", status: exitUsage, want: `"roster_file"`},
		{line: "web1 state.apply --saltfile @DIR@/file", file: "file", text: "salt_ssh: {roster_file: x}", status: exitUsage, want: `"salt-ssh"`},
		{line: "web1 state.apply", file: "roster", text: "web1: {grups: [a]}", status: exitUsage, want: `roster:1: unknown roster field "grups"`},
		{line: "web1 state.apply", file: "roster", text: "web1: {minion_opts: {saltnev: a}}", status: exitUsage, want: `"saltenv"`},
		{line: "web1 state.apply", file: "roster", text: "web1:\ngroups:", status: exitUsage, want: "indent it"},
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			f := newFleet(t, map[string]string{
				"config":               "nodegroups: {web: 'web*', others: 'not G@os:Debian'}",
				"roster":               "web1:\ndb1: {grains: {role: db, site: {zone: a}}}",
				"salt/top.sls":         top + "}",
				"salt/site.sls":        "touched: {cmd.run: [name: " + touch + "]}\nkept: test.nop",
				"salt/other.sls":       "elsewhere: test.nop",
				"salt/_modules/own.py": "def act(**kwargs):\n    test = open('@DIR@/ran', 'w')\ndef careful(a=1,\n    test=False):\n    return test and 'predicted'",
			})
			if test.file != "" {
				f.write(test.file, test.text)
			}
			args, err := shlex.Split(strings.ReplaceAll(test.line, "@DIR@", f.dir))
			if err != nil {
				t.Fatal(err)
			}
			stdout, stderr := f.run(test.status, args...)
			wantParts(t, stdout+stderr, test.want)
			if _, err := os.Stat(f.path("ran")); err == nil {
				t.Error("the command ran")
			}
		})
	}
}

func TestAListedHostIsNeverLeftOut(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1:\nweb3:"})
	for _, target := range [][]string{{"-L", "web1,wbe3"}, {"-C", "L@web1,wbe3,spared and not L@spared,gone"}} {
		stdout, _ := f.run(exitFailed, append(target, "--report", f.path("report.json"), "-r", "true")...)
		wantParts(t, stdout, `did you mean "web3"`)
		if diff := cmp.Diff(map[string]string{"web1": "ok", "wbe3": "unreachable", "web3": "not_targeted"}, f.statuses("report.json")); diff != "" {
			t.Error(diff)
		}
	}
}
