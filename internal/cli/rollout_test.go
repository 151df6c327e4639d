package cli

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/sshtest"
)

// Two hosts are down, and one accepts the connection and then says nothing.
func TestEveryHostIsAccountedFor(t *testing.T) {
	f := newFleet(t, map[string]string{"salt/app.sls": `
app: test.{{ {'h01': 'fail_without_changes', 'h02': 'nop'}.get(grains.id, 'succeed_with_changes') }}`})
	silent := f.startServer(sshtest.Options{Silent: true})
	want := map[string]string{"h01": "failed", "h02": "ok", "h18": "unreachable", "h19": "unreachable", "h20": "unreachable"}
	roster := fmt.Sprintf("h18: {port: 9}\nh19: {port: 9}\nh20: {port: %d, timeout: 2}\n", silent.Port)
	for i := 1; i <= 17; i++ {
		id := fmt.Sprintf("h%02d", i)
		if roster += id + ": {}\n"; want[id] == "" {
			want[id] = "changed"
		}
	}
	f.write("roster", strings.ReplaceAll(roster, "{}", "{user: root}"))
	_, stderr := f.run(exitFailed, "*", "state.apply", "app", "queue=True",
		"--report", f.path("r.json"), "--report", f.path("r.xml"), "--report", f.path("r.html"))
	wantParts(t, stderr, "20 hosts", "h01", "h18", "h19", "h20")
	if diff := cmp.Diff(want, f.statuses("r.json")); diff != "" {
		t.Error(diff)
	}
	var junit struct {
		Suites []struct {
			Name     string     `xml:"name,attr"`
			Errors   []struct{} `xml:"testcase>error"`
			Failures []struct{} `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(f.read("r.xml")), &junit); err != nil || len(junit.Suites) != len(want) {
		t.Fatalf("%d suites, %v", len(junit.Suites), err)
	}
	for _, suite := range junit.Suites {
		if status := want[suite.Name]; len(suite.Errors) > 0 != (status == "unreachable") || len(suite.Failures) > 0 != (status == "failed") {
			t.Errorf("%+v is %s", suite, status)
		}
	}
	shown := map[string]string{}
	for _, row := range regexp.MustCompile(`<span class="dot (\w+)"></span><b>(\w+)</b>`).FindAllStringSubmatch(f.read("r.html"), -1) {
		shown[row[2]] += row[1]
	}
	if diff := cmp.Diff(want, shown); diff != "" {
		t.Errorf("the HTML report:\n%s", diff)
	}
}

func TestBatchesByAGrainStopAtTheLimit(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":       "a: {grains: {rack: 2}}\nb: {grains: {rack: 1}}\nc: {grains: {rack: 2}}\nd: {grains: {rack: 1}}\ne: {user: root}\n",
		"salt/app.sls": "app: test.{{ 'fail_without_changes' if grains.id in 'ab' else 'nop' }}",
	})
	for limit, want := range map[string]map[string]string{
		"0":   {"a": "failed", "c": "ok", "b": "skipped", "d": "skipped", "e": "skipped"},
		"20%": {"a": "failed", "c": "ok", "b": "failed", "d": "ok", "e": "skipped"},
		"2":   {"a": "failed", "c": "ok", "b": "failed", "d": "ok", "e": "ok"},
	} {
		f.run(exitFailed, "*", "state.apply", "app", "queue=True", "--batch-by", "rack", "--max-fail", limit, "--report", f.path("r.json"))
		if diff := cmp.Diff(want, f.statuses("r.json")); diff != "" {
			t.Errorf("--max-fail %s:\n%s", limit, diff)
		}
	}
}

func TestACommonFaultIsReportedOnce(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":       "{% for i in range(30) %}\nh{{ i }}: {user: root}\n{% endfor %}",
		"salt/top.sls": "base: {'*': [app]}",
		"salt/app.sls": "app: file.manged\n{% if grains.id == 'h7' %}\nown: test.nope\n{% endif %}",
	})
	stdout, _ := f.run(exitFailed, "--offline", "*", "state.check")
	if strings.Count(stdout, "file.manged") != 1 || strings.Count(stdout, `"test.nope"`) != 1 {
		t.Error(stdout)
	}
	wantParts(t, stdout, "app.sls:1", "app.sls:3", "24 more")
}

func TestOfflineUsesTheGrainsLastSeen(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":         "web1: {grains: {role: front}}",
		"salt/plain.sls": "{{ grains.role }}-{{ grains.kernel }}: test.nop",
		"salt/dns.sls":   "x{{ grains.get('fqdn_ip4', []) | length }}: test.nop",
		"salt/asks.sls":  "{{ salt['cmd.run']('echo hi') }}: test.nop",
	})
	wantParts(t, f.results(exitFailed, "--offline", "web1", "state.check", "plain")["web1"], "kernel")
	live := f.results(exitOK, "web1", "state.show_sls", "plain")
	connections := f.server.Connections.Load()
	if diff := cmp.Diff(live, f.results(exitOK, "--offline", "web1", "state.show_sls", "plain")); diff != "" {
		t.Error(diff)
	}
	wantParts(t, f.results(exitFailed, "--offline", "web1", "state.check", "dns")["web1"], "fqdn_ip4", "needs the host")
	wantParts(t, f.results(exitFailed, "--offline", "web1", "state.check", "asks")["web1"], "asks.sls:1", "needs the host")
	if f.server.Connections.Load() != connections {
		t.Error("an offline run connected")
	}
}

func TestADryRunMergesThoughAShardReachedNoHost(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1: {user: root}", "salt/app.sls": "app: test.nop"})
	for _, index := range []string{"1", "2"} {
		f.run(exitOK, "--offline", "*", "state.check", "app", "test=True", "--shard", index+"/2", "--report", f.path(index+".json"))
	}
	_, stderr := f.run(exitOK, "--merge-reports", f.path("1.json"), f.path("2.json"))
	wantParts(t, stderr, "1 ok")
}
