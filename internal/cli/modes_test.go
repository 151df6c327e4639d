package cli

import (
	"strings"
	"testing"
)

func TestAFlagThatWouldHaveNoEffectIsRefused(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": "a: {user: root}"})
	for line, pair := range map[string]string{
		"--show-plan p -b 1":                   "--show-plan and --batch-size",
		"--show-plan p --undoable":             "--show-plan and --undoable",
		"--show-plan p --apply-plan p":         "--show-plan and --apply-plan",
		"--merge-reports r.json --max-fail 0":  "--merge-reports and --max-fail",
		"--merge-reports r.json --guard-login": "--merge-reports and --guard-login",
		"--merge-reports r.json --out-file o":  "--merge-reports and --out-file",
		"--run --undoable manage.up":           "--run manage.up and --undoable",
		"--run --local manage.up":              "--run manage.up and --local",
		"--run --subset 1 state.orch o":        "--run and --subset",
		"--run -r a id":                        "--run and --raw",
		"--local --sudo test.ping":             "--local and --sudo",
		"--local --shard 1/2 test.ping":        "--local and --shard",
		"a --ssh --wipe":                       "--ssh and --wipe",
		"a --get x y --stream":                 "--get and --stream",
		"--rekey --report r.json":              "--rekey and --report",
		"-L -E a test.ping":                    "--pcre and --list",
		"-r --offline a id":                    "--raw and --offline",
	} {
		_, stderr := f.run(exitUsage, strings.Fields(line)...)
		wantParts(t, stderr, pair+" cannot be used together")
	}
	f.run(exitOK, "--run", "--undoable", "ssh.cmd", "a", "state.single", "arg=[test.nop, x]")
	f.run(exitOK, "--run", "--local", "jobs.list_jobs")
}
