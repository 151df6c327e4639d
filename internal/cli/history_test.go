package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/testkit"
)

const jobsDir = "var/var/cache/salt/master/xssh/jobs"

type listedJob struct {
	Function, Target, User, Controller, Commit, StartTime, Orchestration string
	Arguments, SLS                                                       []string
	Dirty, Finished                                                      bool
	Summary                                                              map[string]int
}

// jobs returns what jobs.list_jobs gives, and the ids in order.
func (f *fleet) jobs(filters ...string) (jobs map[string]listedJob, ids []string) {
	f.t.Helper()
	stdout, _ := f.run(exitOK, append([]string{"--run", "jobs.list_jobs", "--out=json"}, filters...)...)
	testkit.Check(f.t, json.Unmarshal([]byte(stdout), &jobs))
	return jobs, slices.Sorted(maps.Keys(jobs))
}

func (f *fleet) lastJob() (listedJob, string) {
	f.t.Helper()
	jobs, ids := f.jobs()
	if len(ids) == 0 {
		f.t.Fatal("the history is empty")
	}
	return jobs[ids[len(ids)-1]], ids[len(ids)-1]
}

func (f *fleet) commitStates() string {
	states := &fleet{t: f.t, dir: f.path("salt")}
	states.git("init", "-q")
	states.commit()
	return strings.TrimSpace(states.git("rev-parse", "HEAD"))
}

func newHistoryFleet(t *testing.T, config string) *fleet {
	return newFleet(t, map[string]string{
		"config": config, "roster": "web1: {groups: [web]}\nweb2: {}\ndb1: {}\n",
		"salt/app.sls":    "include: [base]\nconf: {file.managed: [name: '@DIR@/{{ grains.id }}', contents: {{ pillar.get('text', 'one') }}]}",
		"salt/base.sls":   "base: test.nop",
		"salt/broken.sls": "broken: test.fail_without_changes",
	})
}

func TestARunIsListedWithItsOrigin(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "git")
	f := newHistoryFleet(t, "")
	commit := f.commitStates()
	f.run(exitOK, "web*", "state.apply", "app", "queue=True", "pillar={word: quince}")
	job, id := f.lastJob()
	want := listedJob{
		Function: "state.apply", Target: "web*", Arguments: []string{"app", "queue=True", "pillar=<hidden>"}, SLS: []string{"app", "base"},
		User: job.User, Controller: testkit.Must(os.Hostname()), Commit: commit, StartTime: job.StartTime, Finished: true, Summary: map[string]int{"changed": 2},
	}
	if diff := cmp.Diff(want, job); diff != "" || job.User == "" {
		t.Errorf("the user is %q (-want +got):\n%s", job.User, diff)
	}
	if started := testkit.Must(time.Parse("2006, Jan 02 15:04:05.000000", job.StartTime)); started.Sub(testkit.Must(time.Parse("20060102150405", id[:14]))).Abs() > 10*time.Minute {
		t.Errorf("the run %s started at %s", id, job.StartTime)
	}
	wantParts(t, f.results(exitOK, "web1", "file.blame", f.path("web1"))["web1"], id, commit, `"dirty": false`, job.User, job.Controller)

	f.write("salt/base.sls", "other: test.nop")
	f.run(exitOK, "web1", "state.apply", "app", "pillar={text: two}")
	if job, _ := f.lastJob(); !job.Dirty || job.Commit != commit {
		t.Errorf("after an edit it is %+v", job)
	}
	wantParts(t, f.results(exitOK, "web1", "file.blame", f.path("web1"))["web1"], `"dirty": true`)
	testkit.Check(t, filepath.WalkDir(f.path(jobsDir), func(path string, entry fs.DirEntry, err error) error {
		if mode := testkit.Must(entry.Info()).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, mode)
		}
		return err
	}))
}

func TestOnlyRealStateRunsAreKept(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	for _, line := range []string{"state.apply app test=True", "state.test app", "state.apply app pillar={\"test\":true}", "state.show_sls app", "state.check app", "test.ping"} {
		f.run(exitOK, append([]string{"web1"}, strings.Split(line, " ")...)...)
	}
	f.run(exitDrift, "web1", "inventory.status", "app")
	if left, _ := os.ReadDir(f.path(jobsDir)); len(left) > 0 {
		t.Errorf("the history has %v", left)
	}
	off := newHistoryFleet(t, "job_cache: False\n")
	off.run(exitOK, "web1", "state.apply", "app")
	if _, err := os.Stat(off.path(jobsDir)); err == nil {
		t.Error("job_cache: False has kept a run")
	}
	off.run(exitOK, "web1", "file.blame", off.path("web1"))
}

func TestALookupGivesWhatTheRunGave(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	for _, format := range []string{"highstate", "json", "yaml", "grouped", "plan"} {
		printing := []string{"--static", "--out=" + format}
		printed, _ := f.run(exitFailed, append(printing, "web*", "state.apply", "app,broken", "pillar={text: "+format+"}", "--report", f.path("then.json"))...)
		_, id := f.lastJob()
		again, rollCall := f.run(exitOK, append(printing, "--run", "jobs.lookup_jid", id, "--report", f.path("now.json"), "--report", f.path("now.xml"), "--report", f.path("now.html"))...)
		if diff := cmp.Diff(printed, again); diff != "" {
			t.Errorf("--out=%s (-then +now):\n%s", format, diff)
		}
		wantParts(t, rollCall, "2 failed", "1 more not targeted")
	}
	var then, now map[string]any
	for name, report := range map[string]*map[string]any{"then.json": &then, "now.json": &now} {
		testkit.Check(t, json.Unmarshal([]byte(f.read(name)), report))
		delete(*report, "started") // the history's clock starts once the roster is read
		delete(*report, "duration")
	}
	if diff := cmp.Diff(then, now); diff != "" {
		t.Errorf("the report (-then +now):\n%s", diff)
	}
	wantParts(t, f.read("now.xml"), "<failure")
	wantParts(t, f.read("now.html"), "-grouped")
}

func TestJobsAreFiltered(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	f.run(exitOK, "web*", "state.apply", "app")
	f.run(exitOK, "*", "state.sls", "app")
	f.run(exitFailed, "db1", "state.apply", "broken")
	jobs, ids := f.jobs()
	second := jobs[ids[1]].StartTime
	for filters, want := range map[string][]string{
		"search_target=web2":                ids[:2],
		"search_target=db*,mail":            ids[1:],
		"search_target=web2|status=changed": ids[:1],
		"status=failed":                     ids[2:],
		"search_function=*.sls":             ids[1:2],
		"start_time=" + second:              ids[1:],
		"end_time=" + second:                ids[:2],
		"start_time=1h":                     ids,
		"end_time=1d":                       nil,
		"start_time=2001-02-03|end_time=2999-01-01T00:00:00+01:00": ids,
	} {
		if _, got := f.jobs(strings.Split(filters, "|")...); !slices.Equal(got, want) {
			t.Errorf("%s gives %v of %v", filters, got, ids)
		}
	}
	for line, want := range map[string]string{
		"jobs.list_jobs start_time=tuesday":    "must be a time",
		"jobs.list_jobs status=chnaged":        "must be changed",
		"jobs.list_jobs ext_source=mysql":      "ext_source",
		"jobs.lookup_jid ../../../master":      "not a job id",
		"jobs.lookup_jid 20010203040506000000": "there is no run",
		"web1 state.apply app --jid=../x":      "not a job id",
	} {
		words := strings.Fields(line)
		if strings.HasPrefix(line, "jobs.") {
			words = append(words, "--run")
		}
		_, stderr := f.run(exitUsage, words...)
		wantParts(t, stderr, want)
	}
}

func TestRunsWithOneGivenIDAreAllKept(t *testing.T) {
	t.Parallel()
	const id = "20260131093000123456"
	f := newHistoryFleet(t, "")
	f.run(exitOK, "web1", "state.apply", "app", "--jid", id)
	f.run(exitOK, "web2", "state.apply", "app", "--jid", id)
	for kept, host := range map[string]string{id: "web1", id + "_2": "web2"} {
		if got := f.results(exitOK, "--run", "jobs.lookup_jid", kept); len(got) != 1 || got[host] == "" {
			t.Errorf("%s has %v", kept, got)
		}
	}
}

func TestOldRunsGo(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "keep_jobs: 2\nkeep_jobs_size: 20k\n")
	for range 3 {
		f.run(exitOK, "web1", "state.apply", "base")
	}
	_, ids := f.jobs()
	for i, age := range []time.Duration{3 * time.Hour, time.Hour} {
		for _, path := range testkit.Must(filepath.Glob(f.path(jobsDir + "/" + ids[i] + ".*"))) {
			testkit.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		}
	}
	f.write(jobsDir+"/usage", fmt.Sprintf("xssh jobs usage 1: 0 bytes, counted at %d\n", time.Now().Add(-time.Hour).UnixNano()))
	f.run(exitOK, "web1", "state.apply", "base")
	if _, left := f.jobs(); len(left) != 3 || left[0] != ids[1] {
		t.Errorf("of %v there are now %v", ids, left)
	}

	for _, step := range []struct{ size, runs int }{{4 << 10, 4}, {15 << 10, 1}, {30 << 10, 1}} {
		f.write("salt/big.sls", "big: {test.configurable_test_state: [comment: "+strings.Repeat("x", step.size)+"]}")
		f.run(exitOK, "web1", "state.apply", "big")
		if jobs, left := f.jobs(); len(left) != step.runs || jobs[left[len(left)-1]].SLS[0] != "big" {
			t.Errorf("after a run of %d bytes there are %v", step.size, jobs)
		}
	}
	for setting, want := range map[string]string{"keep_jobs_size: lots": "not a size", "keep_jobs_seconds: -1": "negative", "job_cach: False": "job_cache"} {
		_, stderr := newHistoryFleet(t, setting+"\n").run(exitUsage, "web1", "state.apply", "app")
		wantParts(t, stderr, "master:1", want)
	}
}

func TestAHistoryThatCannotBeWrittenIsAWarning(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	f.write("var/var/cache/salt/minion/xssh/jobs", "a file is in the way")
	f.write(fmt.Sprint("var/var/lib/.xssh-history-", os.Geteuid()), "and here")
	wantParts(t, f.local(exitOK, "state.apply", "app"), "the history of this run could not be written", "the host's history could not be written")
	wantParts(t, f.read("me"), "one")
}

func TestStoredRuns(t *testing.T) {
	t.Parallel()
	const killed, newer = "20260131093000123456", "20260131093100000000"
	f := newHistoryFleet(t, "")
	f.write(jobsDir+"/"+killed+".json", `{"version":1,"jid":"`+killed+`","function":"state.apply","target":"web*","target_type":"glob","user":"ada",`+
		`"started":"2026-01-31T09:30:00.123456Z","hosts":{"web1":"","web2":""}}`)
	f.write(jobsDir+"/"+killed+".jsonl", `{"id":"web1","host":{"status":"ok","groups":[],"errors":[],"duration":0.1,"return":{}}}`+"\n"+`{"id":"web2","ho`)
	f.write(jobsDir+"/"+newer+".json", `{"version":2,"hosts":[]}`)
	f.write(jobsDir+"/20260131093200000000.json", "")

	if job, id := f.lastJob(); id != killed || job.Finished || job.StartTime != "2026, Jan 31 09:30:00.123456" {
		t.Errorf("%s is listed as %+v", id, job)
	}
	_, stderr := f.run(exitOK, "--run", "jobs.list_jobs")
	wantParts(t, stderr, "version 2", "is damaged")
	_, stderr = f.run(exitUsage, "--run", "jobs.lookup_jid", newer)
	wantParts(t, stderr, "use a newer xssh")
	stdout, stderr := f.run(exitOK, "--run", "jobs.lookup_jid", killed)
	wantParts(t, stdout+stderr, "no result of this host", "has not ended", "1 ok, 1 failed")
}

func TestARunIsInTheHistoryBeforeItChangesAnything(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	stdout, _ := f.run(exitOK, "web1", "state.single", "cmd.run", "cat "+f.path(jobsDir)+"/*.json")
	wantParts(t, stdout, `"function":"state.single"`, `"hosts":{"web1":""}`)
}

func TestAnOrchestrationIsKeptWithItsSteps(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	f.write("salt/release.sls", "roll: {salt.state: [tgt: web1, sls: [app]]}\nping: {salt.function: [name: test.ping, tgt: db1]}")
	f.run(exitOK, "--run", "state.orchestrate", "release", "test=True")
	f.run(exitOK, "--run", "state.orchestrate_show_sls", "release")
	printed, _ := f.run(exitOK, "--run", "state.orchestrate", "release")
	jobs, ids := f.jobs()
	if len(ids) != 2 {
		t.Fatalf("the history has %+v", jobs)
	}
	whole, step := jobs[ids[0]], jobs[ids[1]]
	if whole.Function != "runner.state.orchestrate" || !slices.Equal(whole.SLS, []string{"app", "base", "release"}) || step.Orchestration != ids[0] || whole.Orchestration != "" {
		t.Errorf("the history has %+v", jobs)
	}
	if _, found := f.jobs("search_target=db1"); !slices.Equal(found, ids[:1]) {
		t.Errorf("db1 was in %v", found)
	}
	again, rollCall := f.run(exitOK, "--run", "jobs.lookup_jid", ids[0], "--report", f.path("now.json"))
	if diff := cmp.Diff(printed, again); diff != "" {
		t.Errorf("(-then +now):\n%s", diff)
	}
	wantParts(t, rollCall+f.read("now.json"), "2 steps", `"steps"`)
	wantParts(t, f.results(exitOK, "web1", "file.blame", f.path("web1"))["web1"], ids[1])
}

func TestAnAppliedPlanIsKept(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	f.run(exitOK, "web1", "state.apply", "app", "test=True", "--save-plan", f.path("plan"))
	f.run(exitOK, "--apply-plan", f.path("plan"))
	jobs, ids := f.jobs()
	if len(ids) != 1 || jobs[ids[0]].Summary["changed"] != 1 {
		t.Fatalf("the history has %+v", jobs)
	}
	wantParts(t, f.results(exitOK, "web1", "file.blame", f.path("web1"))["web1"], ids[0])
}
