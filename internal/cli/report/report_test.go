package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/test/oracle"
)

var started = time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)

func states(result any, comment string, changes *data.Map) *data.Map {
	return data.NewMap(
		"pkg_|-nginx_|-nginx_|-installed", data.NewMap("result", true, "comment", "Already installed", "__run_num__", 0, "duration", 12.5),
		"file_|-config_|-/etc/nginx.conf_|-managed", data.NewMap("result", result, "comment", comment, "changes", changes, "__sls__", "web", "__run_num__", 1, "duration", 3.0))
}

func sample() *Run {
	diff := data.NewMap("diff", "--- \n+++ \n@@ -1,2 +1,2 @@\n user www;\n-workers 2;\n+workers 4;\n", "mode", "0644")
	web := []string{"web"}
	return &Run{Function: "state.apply", Target: "*", Started: started, Duration: 2500 * time.Millisecond, Hosts: map[string]*Host{
		"web1":  {Status: controller.OK, Groups: web, Return: data.NewMap("test_|-a_|-a_|-nop", data.NewMap("result", true)), Duration: time.Second},
		"web2":  {Status: controller.Changed, Groups: web, Return: states(true, "Updated", diff), Duration: 1001 * time.Millisecond},
		"web10": {Status: controller.Failed, Groups: web, Return: states(false, "No space left", nil), Duration: time.Second},
		"db1":   {Status: controller.Failed, Errors: []string{"db.sls:3: no such function\n  pkg.instaled", "db.sls:9: no such requisite"}},
		"db2":   {Status: controller.Unreachable, Errors: []string{"connection refused"}},
		"db3":   {Status: controller.Skipped},
		"spare": {Status: controller.NotTargeted},
	}}
}

func write(t *testing.T, name string, run *Run) (path, text string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := CheckPath(path); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, run); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	return path, string(content)
}

func rollCall(run *Run) string {
	var b strings.Builder
	RollCall(&b, run)
	return b.String()
}

func TestFormats(t *testing.T) {
	for _, name := range []string{"report.json", "report.xml", "report.html"} {
		_, text := write(t, name, sample())
		oracle.Golden(t, name+".golden", strings.Replace(text, pageStyle, "", 1))
	}
	oracle.Golden(t, "rollcall.golden", rollCall(sample()))
}

func TestHostsTextStaysText(t *testing.T) {
	const text = "<script>alert(1)</script>\"'><img src=x>]]>&\x1b[2J\x00\u202e\ufffe\xff"
	state := data.NewMap("result", false, "comment", text, "warnings", text, "__sls__", text, "changes", data.NewMap(text, "---\n"+text, "k", data.Bytes(text)))
	tag := strings.Repeat(text+"_|-", 3) + text
	run := &Run{Function: text, Target: text, Hosts: map[string]*Host{
		text:       {Status: controller.Failed, Groups: []string{text}, Return: data.NewMap(tag, state, "a"+tag, data.NewMap("result", true, "comment", text))},
		"a" + text: {Status: controller.Unreachable, Errors: []string{text}},
		"b":        {Status: controller.OK, Return: text},
		"c" + text: {Status: controller.NotTargeted},
	}}
	_, asJSON := write(t, "r.json", run)
	_, asXML := write(t, "r.xml", run)
	_, asHTML := write(t, "r.HTML", run)
	for _, got := range []string{asJSON, asXML, asHTML, rollCall(run)} {
		if !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\x00\u202e") {
			t.Errorf("control characters in %q", got)
		}
	}
	var fromJSON struct{ Target string }
	if err := json.Unmarshal([]byte(asJSON), &fromJSON); err != nil || fromJSON.Target != strings.Replace(text, "\xff", `\xff`, 1) {
		t.Errorf("JSON: %q, %v", fromJSON.Target, err)
	}
	var fromXML junitRun
	if err := xml.Unmarshal([]byte(asXML), &fromXML); err != nil || !strings.HasPrefix(fromXML.Suites[1].Cases[0].Error.Text, "<script>") {
		t.Errorf("XML: %v in %s", err, asXML)
	}
	if strings.Contains(asHTML, "<script") || strings.Contains(asHTML, "<img") || !strings.Contains(asHTML, "&lt;script&gt;") {
		t.Errorf("markup is not escaped in %s", asHTML)
	}
}

func TestJUnitShowsEveryFailure(t *testing.T) {
	for _, value := range []data.Value{nil, false, states(true, "", nil)} {
		if _, text := write(t, "r.xml", &Run{Hosts: map[string]*Host{"a": {Status: controller.Failed, Return: value}}}); !strings.Contains(text, "<failure") {
			t.Errorf("no failure in %s", text)
		}
	}
}

func TestRollCallSaysWhyAFunctionFailed(t *testing.T) {
	got := rollCall(&Run{Hosts: map[string]*Host{"a": {Status: controller.Failed, Return: data.NewMap("retcode", 3)}, "b": {Status: controller.Failed, Return: ""}}})
	if !strings.Contains(got, "a: exit status 3\n") || !strings.Contains(got, "b: the command or function reported a failure\n") {
		t.Error(got)
	}
}

func TestRollCallOfAThousandIsShort(t *testing.T) {
	run := &Run{Duration: time.Minute, Hosts: map[string]*Host{}}
	for i := range 1000 {
		h := &Host{Status: controller.Skipped}
		if i < 300 {
			h = &Host{Status: []controller.Status{controller.OK, controller.Failed, controller.Unreachable}[i%3], Errors: []string{fmt.Sprint("fault ", i%3/2*i)}}
		}
		run.Hosts[fmt.Sprintf("web%03d", i)] = h
	}
	oracle.Golden(t, "thousand.golden", rollCall(run))
}

func TestBadPathsAreRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "folder.json")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, dir + "/r.txt", dir + "/r", dir + "/missing/r.json"} {
		if err := CheckPath(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

var sameValue = cmp.Comparer(func(a, b *data.Map) bool { return data.Equal(a, b) })

func TestReadReturnsWhatWasWritten(t *testing.T) {
	sharded, merged := sample(), sample()
	sharded.Shard = Shard{2, 3}
	merged.Shard, merged.MissingShards = Shard{Count: 3}, []int{2}
	for _, want := range []*Run{sample(), sharded, merged} {
		path, _ := write(t, "r.json", want)
		got, err := Read(path)
		if diff := cmp.Diff(want, got, sameValue); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	path, good := write(t, "r.json", sample())
	for text, want := range map[string]string{
		strings.Replace(good, `"version": 1`, `"version": 2`, 1):                        "newer xssh",
		strings.Replace(good, `"status": "failed"`, `"status": "fine"`, 1):              `r.json:19: the report's field 'status'`,
		strings.Replace(good, `"hosts"`, `"others"`, 1):                                 "'hosts'",
		strings.Replace(good, `"test"`, `"shard": {"index": 4, "count": 3}, "test"`, 1): "'shard'",
		good[:len(good)/2]: "invalid JSON",
		"[]":               "not a JSON report",
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// shard returns a run over the hosts a, b and c in which one of them took part.
func shard(index, count int, id string) *Run {
	r := &Run{
		Function: "test.ping", Target: "*", Shard: Shard{index, count}, Started: started.Add(time.Duration(index) * time.Second), Duration: time.Second,
		Hosts: map[string]*Host{"a": {Status: controller.NotTargeted}, "b": {Status: controller.NotTargeted}, "c": {Status: controller.NotTargeted}},
	}
	r.Hosts[id].Status = controller.OK
	return r
}

func TestMerge(t *testing.T) {
	whole, err := Merge(shard(2, 3, "b"), shard(1, 3, "a"), shard(3, 3, "c"))
	if err != nil || !whole.Succeeded() || rollCall(whole) != "3 hosts in 3s: 3 ok\n" {
		t.Fatal(whole, err)
	}
	partial, err := Merge(shard(1, 3, "a"), shard(3, 3, "c"))
	if err != nil || partial.Succeeded() {
		t.Fatal(partial, err)
	}
	_, asXML := write(t, "r.xml", partial)
	_, asHTML := write(t, "r.html", partial)
	for _, text := range []string{rollCall(partial), asXML, asHTML} {
		if !strings.Contains(text, "no report from shard 2/3") {
			t.Errorf("the missing shard is not named in %s", text)
		}
	}
}

func TestMergeRefuses(t *testing.T) {
	dry := shard(2, 3, "b")
	dry.Test = true
	for want, other := range map[string]*Run{
		"given twice": shard(1, 3, "b"), "in 2 shards": shard(2, 2, "b"), "test=true": dry,
		`"a" ran in both`: shard(2, 3, "a"), "not from a run with --shard": sample(),
	} {
		if _, err := Merge(shard(1, 3, "a"), other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
