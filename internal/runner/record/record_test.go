package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func newRecord(t *testing.T) (r Record, file string) {
	dir := filepath.Join(t.TempDir(), "history")
	return Record{Dirs: []string{dir}}, filepath.Join(dir, fileName)
}

func runsIn(r Record) string {
	var runs []string
	for _, change := range testkit.Must(r.Changes()) {
		runs = append(runs, change.Run)
	}
	return strings.Join(runs, " ")
}

func TestVersionOneIsRead(t *testing.T) {
	r, file := newRecord(t)
	testkit.Check(t, os.Mkdir(r.Dirs[0], 0o700))
	testkit.Write(t, file, "xssh history 1\n"+`{"run":"20260131093000123456","time":"2026-01-31T09:30:01.250Z","function":"state.apply",`+
		`"user":"ada","controller":"laptop","commit":"c0ffee","id":"old","state":"file.absent","sls":"app","line":"app.sls:2","paths":{"/no/such":"absent"}}`+"\n", 0o600)
	change, edited := NewIndex(testkit.Must(r.Changes())).Blame("/no/such/file")
	if change == nil || edited || change.User != "ada" || change.Commit != "c0ffee" || change.Line != "app.sls:2" {
		t.Errorf("got %+v, edited: %t", change, edited)
	}
}

func TestANewerRecordIsNeitherReadNorWritten(t *testing.T) {
	r, file := newRecord(t)
	r.Dirs = append(r.Dirs, filepath.Join(t.TempDir(), "next"))
	testkit.Check(t, r.Add(Change{Run: "1"}))
	const newer = "xssh history 12\nwho knows\n"
	testkit.Write(t, file, newer, 0o600)
	_, err := r.Changes()
	testkit.WantError(t, err, file, "later release")
	testkit.WantError(t, r.Add(Change{Run: "2"}), "later release")
	if text := string(testkit.Must(os.ReadFile(file))); text != newer {
		t.Errorf("it is now %q", text)
	}
}

func TestATornRecordLosesOnlyThatLine(t *testing.T) {
	r, file := newRecord(t)
	testkit.Check(t, r.Add(Change{Run: "1"}))
	first := testkit.Must(os.Stat(file)).Size()
	testkit.Check(t, r.Add(Change{Run: "2"}))
	whole := testkit.Must(os.ReadFile(file))
	for cut := range int64(len(whole) - 1) {
		if cut > 20 && cut%10 != 0 {
			continue
		}
		testkit.Write(t, file, string(whole[:cut]), 0o600)
		testkit.Check(t, r.Add(Change{Run: "3"}))
		want := "3"
		if cut >= first-1 {
			want = "1 3"
		}
		if got := runsIn(r); got != want {
			t.Errorf("cut at %d, it has the runs %q", cut, got)
		}
	}
}

func TestTheRecordIsBoundedAndKeepsWhoWroteAFile(t *testing.T) {
	r, file := newRecord(t)
	for _, run := range []string{"superseded", "last"} {
		testkit.Check(t, r.Add(Change{Run: run, Paths: map[string]Stamp{"/etc/motd": absent}}))
	}
	const runs = 120
	for i := range runs {
		testkit.Check(t, r.Add(Change{Run: fmt.Sprint(i), ID: strings.Repeat("x", largest/50)}))
		if info := testkit.Must(os.Stat(file)); info.Size() > largest || info.Mode() != 0o600 {
			t.Fatalf("it has %d bytes and the mode %s", info.Size(), info.Mode())
		}
	}
	if got := runsIn(r); !strings.HasPrefix(got, "last ") || !strings.HasSuffix(got, fmt.Sprint(runs-2, runs-1)) || strings.Contains(got, " 0 ") {
		t.Errorf("it has the runs %s", got)
	}
}

func TestConcurrentRunsLoseNothing(t *testing.T) {
	r, _ := newRecord(t)
	var runs sync.WaitGroup
	for i := range 40 {
		runs.Go(func() {
			if err := r.Add(Change{Run: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if got := runsIn(r); len(strings.Fields(got)) != 40 {
		t.Errorf("it has the runs %s", got)
	}
}

func TestAFolderThatOthersCanWriteIsPassedOver(t *testing.T) {
	r, file := newRecord(t)
	testkit.Write(t, file, versionLine+`{"run":"planted"}`+"\n", 0o600)
	testkit.WantError(t, r.Add(Change{Run: "1"}), "private")
	r.Dirs = append(r.Dirs, filepath.Join(t.TempDir(), "next"))
	testkit.Check(t, r.Add(Change{Run: "1"}))
	if got := runsIn(r); got != "1" {
		t.Errorf("it has the runs %s", got)
	}
}
