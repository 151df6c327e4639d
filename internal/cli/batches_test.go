package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/sshtest"
)

const fiveHosts = `
a: {grains: {tier: web, site: {rack: 2}, roles: [web]}}
b: {grains: {tier: cache, site: {rack: 1}, roles: [cache]}}
c: {grains: {tier: store, site: {rack: 2}, roles: [web, store]}}
d: {grains: {tier: web, site: {rack: 1}, roles: [web]}}
e: {grains: {tier: store, site: {rack: 3}, roles: [store]}}
`

// outcomes runs a line, and returns the first letter of each host's status, in id order.
func (f *fleet) outcomes(status int, line string) (letters string) {
	f.t.Helper()
	f.run(status, append(strings.Fields(line), "--report", f.path("r.json"))...)
	statuses := f.statuses("r.json")
	for _, id := range slices.Sorted(maps.Keys(statuses)) {
		letters += statuses[id][:1]
	}
	return letters
}

func TestWhereARolloutStops(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts, "salt/app.sls": "app: test.{{ 'nope' if grains.id == 'b' else 'nop' }}"})
	check := func(rollouts map[string]string) {
		for flags, want := range rollouts {
			if got := f.outcomes(exitFailed, "--offline * state.check app "+flags); got != want {
				t.Errorf("%s gives %s, not %s", flags, got, want)
			}
		}
	}
	check(map[string]string{
		"-b 1":                             "ofooo",
		"-b 1 failhard=True":               "ofsss",
		"-b 1,3 failhard=True":             "ofoos",
		"-b 1 failhard=True --max-fail 3":  "ofsss",
		"--batch-by tier failhard=True":    "ofsos",
		"--max-fail 0 --max-procs 128":     "ofoss",
		"--max-fail 0 --max-procs 1":       "ofsss",
		"--max-fail 1 failhard=True":       "ofooo",
		"-b 2 --max-fail 0 --batch-wait 9": "ofsss",
	})
	f.write("master.d/hard.conf", "failhard: True")
	check(map[string]string{"-b 1": "ofsss", "-b 1 failhard=False": "ofooo", "-b 1 --max-fail 1": "ofooo"})
}

func TestFailHardIsForAnyFunctionInBatches(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": "a: {ssh_options: [UserKnownHostsFile=/dev/null]}\nb: {user: root}"})
	if got := f.outcomes(exitFailed, "* test.ping -b 1 failhard=True"); got != "us" {
		t.Error(got)
	}
	f.run(exitOK, "b", "test.ping", "-b", "1", "failhard=True")
}

func TestBatchesFollowTheGivenOrder(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts})
	for by, want := range map[string]string{
		"tier": "adbce", "tier:store,cache,web": "cebad", "tier:store": "ceadb", "tier:absent,cache,": "badce",
		"site:rack": "acbde", "site:rack:3,1": "ebdac", "site:rack:4,3": "eacbd", "roles:store,web": "ceadb",
	} {
		stdout, _ := f.run(exitOK, "--offline", "*", "pillar.get", "k", "x", "--out=txt", "--max-procs=1", "--batch-by", by)
		if got := strings.ReplaceAll(stdout, ": x\n", ""); got != want {
			t.Errorf("--batch-by %s gives %s, not %s", by, got, want)
		}
	}
	stdout, stderr := f.run(exitUsage, "--offline", "*", "pillar.get", "k", "x", "--batch-by", "tier:stoer,web")
	if wantParts(t, stderr, `did you mean "store"`); stdout != "" {
		t.Error(stdout)
	}
}

func TestBatchesWait(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts})
	start := time.Now()
	_, stderr := f.run(exitOK, "--offline", "*", "pillar.get", "k", "x", "-b", "2", "--batch-wait", "0.1", "-l", "info")
	if strings.Count(stderr, "waiting 100ms") != 2 || time.Since(start) < 200*time.Millisecond {
		t.Errorf("after %v:\n%s", time.Since(start), stderr)
	}
}

func TestASubsetIsPickedAtRandom(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts})
	picks := map[string]bool{}
	for range 20 {
		got := f.outcomes(exitOK, "--offline [a-d] pillar.get k x --subset 2")
		if picks[got] = true; strings.Count(got, "o") != 2 || got[4] != 'n' {
			t.Fatal(got)
		}
	}
	if len(picks) == 1 {
		t.Errorf("always %v", picks)
	}
	if got := f.outcomes(exitOK, "--offline * pillar.get k x --subset 9"); got != "ooooo" {
		t.Error(got)
	}
	if got := f.outcomes(exitFailed, "--offline -L a,typo pillar.get k x --subset 1"); got != "onnnnu" {
		t.Error(got)
	}
}

func TestRetryTakesWhatIsLeftToDo(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts, "salt/app.sls": "app: test.{{ 'nope' if grains.id == 'b' else 'nop' }}"})
	got := []string{f.outcomes(exitFailed, "--offline [a-d] state.check app -b 1 --max-fail 0")}
	retry := " state.check app --offline --retry " + f.path("r.json")
	if answers := f.results(exitOK, strings.Fields("[ad]"+retry)...); len(answers) != 1 || answers["d"] == "" {
		t.Errorf("the target must still hold: %v", answers)
	}
	got = append(got, f.outcomes(exitFailed, "*"+retry))
	f.write("salt/app.sls", "app: test.nop")
	got = append(got, f.outcomes(exitOK, "*"+retry), f.outcomes(exitOK, "*"+retry))
	if diff := cmp.Diff([]string{"ofssn", "nfoon", "nonnn", "nnnnn"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRetryTakesTheHostsOfAMissingShard(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts})
	first := f.outcomes(exitOK, "--offline * pillar.get k x --shard 1/2")
	f.run(exitFailed, "--merge-reports", f.path("r.json"), "--report", f.path("all.json"))
	rest := f.outcomes(exitOK, "--offline * pillar.get k x --retry "+f.path("all.json"))
	if rest != strings.NewReplacer("o", "n", "n", "o").Replace(first) || !strings.Contains(rest, "o") {
		t.Errorf("%s, and then %s", first, rest)
	}
}

func TestATimeoutEndsTheStateUnderWay(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"salt/app.sls": "slow: {cmd.run: [name: sleep 600]}\n@DIR@/late: file.touch"})
	wantParts(t, f.local(exitFailed, "state.apply", "app", "concurrent=True", "--timeout", "0.5"), "timed out after 500ms")
	if _, err := os.Stat(f.path("late")); err == nil {
		t.Error("a state ran after the timeout")
	}
	wantParts(t, f.local(exitFailed, "cmd.run", "sleep 600", "--timeout", "0.2"), "timed out after 200ms")
	f.write("salt/app.sls", "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}")
	wantParts(t, f.local(exitFailed, "state.show_sls", "app", "--timeout", "0.2"), "timed out after 200ms")
	f.local(exitOK, "test.ping", "--timeout", "600")
}

func TestAHostThatTimesOutWhileConnectingIsUnreachable(t *testing.T) {
	t.Parallel()
	f := newFleet(t, nil)
	f.write("roster", fmt.Sprintf("a: {port: %d, timeout: 600}", f.startServer(sshtest.Options{Silent: true}).Port))
	if got := f.outcomes(exitFailed, "a test.ping --timeout 0.2 --batch-by os"); got != "u" {
		t.Error(got)
	}
	wantParts(t, f.read("r.json"), "timed out after 200ms, while connecting")
}

func TestBadRolloutsRunNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": fiveHosts, "other.json": "{}"})
	for flags, want := range map[string]string{
		"-b 1,,2": "--batch-size", "-b 1,0%": "more than 0", "--batch-wait 5": "needs --batch-size", "-b 1 --batch-wait -1": "number of seconds",
		"--batch-by a,b": "not GRAIN", "--batch-by tier:": "not GRAIN", "--batch-by tier:a,a": "twice", "--subset 0": "from 1 up",
		"--timeout 0": "more than 0", "--timeout 5m": "number of seconds", "--timeout NaN": "number of seconds",
		"--retry nowhere.json": "nowhere.json", "--retry " + f.path("other.json"): "not a JSON report",
	} {
		_, stderr := f.run(exitUsage, strings.Fields("* test.ping "+flags)...)
		wantParts(t, stderr, want)
	}
}
