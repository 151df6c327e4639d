package atomicfile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/testkit"
)

// begin records a change of a new file from old to new, and returns the entry, still locked.
func begin(t *testing.T, old, new string) (path string, entry *draft) {
	t.Setenv("XSSH_STATE_DIR", t.TempDir())
	path = filepath.Join(t.TempDir(), "a \"file\"\n\xff")
	testkit.Write(t, path, old, 0o644)
	file := testkit.Must(os.Open(path))
	defer file.Close()
	return path, testkit.Must(record(&change{path: path, oldSize: len(old), new: []byte(new)}, file))
}

// abandon is begin for a run that is then killed, with the file holding left.
func abandon(t *testing.T, old, new, left string) (path, entry string) {
	path, d := begin(t, old, new)
	testkit.Check(t, d.file.Close())
	testkit.Check(t, os.WriteFile(path, []byte(left), 0))
	return path, d.name
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got := string(testkit.Must(os.ReadFile(path))); got != want {
		t.Errorf("the file holds %q, want %q", got, want)
	}
}

func TestRecover(t *testing.T) {
	for _, c := range []struct{ name, old, new, left, want, note string }{
		{"not begun", "abcd", "ABCDEF", "abcd", "ABCDEF", "completed"},
		{"grown", "abcd", "ABCDEF", "abcdE", "ABCDEF", "completed"},
		{"power cut", "abcd", "ABCDEF", "aBcd\x00\x00", "ABCDEF", "completed"},
		{"not cut off", "abcd", "AB", "ABcd", "AB", "completed"},
		{"through", "abcd", "AB", "AB", "AB", "completed"},
		{"torn, then appended to", "abcd", "ABCDEF", "ABcdEF+log", "ABCDEF+log", "completed"},
		{"not cut off, then appended to", "abcd", "AB", "Abcd+log", "AB+log", "completed"},
		{"through, then appended to", "abcd", "AB", "AB+log", "AB+log", "completed"},
		{"not begun, then appended to", "abcd", "ABCDEF", "abcd+log", "abcd+log", "completed"},
		{"mended by hand", "abcd", "ABCDEF", "mine", "mine", "left as it is"},
		{"emptied", "abcd", "ABCDEF", "", "", "left as it is"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path, entry := abandon(t, c.old, c.new, c.left)
			testkit.Must(Recover(true))
			if text, torn := Intended(path); torn != (c.left != c.want) || torn && text != c.want {
				t.Errorf("Intended gave %q, %t", text, torn)
			}
			wantText(t, path, c.left)
			if notes := testkit.Must(Recover(false)); len(notes) != 1 || !strings.Contains(notes[0], c.note) {
				t.Errorf("got the notes %q", notes)
			}
			wantText(t, path, c.want)
			left := testkit.Must(filepath.Glob(filepath.Dir(entry) + "/*"))
			if (len(left) > 0) != (c.note != "completed") || len(testkit.Must(Recover(false))) > 0 {
				t.Errorf("the journal holds %q", left)
			}
		})
	}
}

func TestRecoverLeavesALiveWriteAlone(t *testing.T) {
	path, entry := begin(t, "old", "new")
	defer entry.discard()
	testkit.Must(Recover(false))
	wantText(t, path, "old")
}

func TestRecoverWritesOnlyTheFileThatWasRecorded(t *testing.T) {
	for name, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		t.Run(name, func(t *testing.T) {
			path, _ := abandon(t, "old", "new", "old")
			testkit.Write(t, path+".other", "old", 0o644)
			testkit.Check(t, os.Remove(path))
			testkit.Check(t, link(path+".other", path))
			testkit.Must(Recover(false))
			wantText(t, path+".other", "old")
		})
	}
}

func TestOnlyAPrivateJournalCounts(t *testing.T) {
	testkit.NeedRoot(t)
	for name, open := range map[string]func(dir string) error{
		"writable":  func(dir string) error { return os.Chmod(dir, 0o770) },
		"another's": func(dir string) error { return os.Chown(dir, 4242, -1) },
		"a link": func(dir string) error {
			testkit.Check(t, os.Rename(dir, dir+".real"))
			return os.Symlink(dir+".real", dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			path, entry := abandon(t, "old", "new", "old")
			testkit.Check(t, open(filepath.Dir(entry)))
			testkit.Must(Recover(false))
			testkit.WantError(t, Write(path, strings.NewReader("secret"), Options{InPlace: true}), "private directory")
			wantText(t, path, "old")
		})
	}
}

func TestAnEntryOfAnotherVersionOrCutShortIsNotApplied(t *testing.T) {
	path, entry := abandon(t, "old", "new", "old")
	whole := string(testkit.Must(os.ReadFile(entry)))
	for size := range len(whole) {
		testkit.Write(t, entry, whole[:size], 0o600)
		testkit.Must(Recover(false))
	}
	testkit.Write(t, entry, strings.Replace(whole, "draft 1", "draft 2", 1), 0o600)
	_, err := Recover(false)
	testkit.WantError(t, err, "newer xssh")
	wantText(t, path, "old")
}

func TestAWriteRemovesTheDraftsOfDeadRuns(t *testing.T) {
	dead := exec.Command("true")
	testkit.Check(t, dead.Run())
	dir := t.TempDir()
	live := filepath.Base(TemporaryIn(dir))
	left := strings.Replace(live, fmt.Sprintf("-%d-", os.Getpid()), fmt.Sprintf("-%d-", dead.Process.Pid), 1)
	elsewhere := strings.Replace(left, processTable(), "otherbox", 1)
	want := map[string]string{"f": "644 ", live: "644 ", elsewhere: "644 ", ".xssh-1-notes": "644 "}
	for name := range want {
		testkit.Write(t, filepath.Join(dir, name), "", 0o644)
	}
	testkit.Write(t, filepath.Join(dir, left+".conf"), "", 0o644)
	testkit.Write(t, filepath.Join(dir, left, "tree"), "", 0o644)
	testkit.Check(t, Write(dir+"/f", strings.NewReader(""), Options{}))
	if diff := cmp.Diff(want, regularFiles(t, dir)); diff != "" || len(testkit.Must(os.ReadDir(dir))) != len(want) {
		t.Errorf("a draft is left, or too much has gone:\n%s", diff)
	}
}

func TestAWriteThatFailsHalfwayIsKnownToTheSameRun(t *testing.T) {
	t.Setenv("XSSH_STATE_DIR", t.TempDir())
	testkit.Must(Recover(false))
	path := filepath.Join(t.TempDir(), "f")
	testkit.Write(t, path, "old text", 0o644)
	unwritable := testkit.Must(os.Open(path))
	defer unwritable.Close()
	testkit.WantError(t, Overwrite(unwritable, path, "new"), "the next run completes the write")
	if content, halfWritten := Intended(path); content != "new" || !halfWritten {
		t.Errorf("the file is meant to hold %q, and half written is %v", content, halfWritten)
	}
	testkit.Check(t, Finish(path))
	if got := string(testkit.Must(os.ReadFile(path))); got != "new" {
		t.Errorf("the file holds %q", got)
	}
}
