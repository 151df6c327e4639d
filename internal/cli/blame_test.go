package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

var localRecord = fmt.Sprint("var/var/lib/.xssh-history-", os.Geteuid(), "/changes")

// wantBlame takes "ID" or "ID edited", or "" for a path that has no record.
func (f *fleet) wantBlame(path, want string) {
	f.t.Helper()
	if want == "" {
		wantParts(f.t, f.local(exitFailed, "file.blame", f.path(path)), "has no change")
		return
	}
	var answer struct {
		ID     string
		Edited bool `json:"edited_since"`
	}
	testkit.Check(f.t, json.Unmarshal([]byte(f.results(exitOK, "--local", "file.blame", f.path(path))["local"]), &answer))
	if answer.Edited {
		answer.ID += " edited"
	}
	if answer.ID != want {
		f.t.Errorf("%s is blamed on %q, not %q", path, answer.ID, want)
	}
}

func TestBlameKnowsEachKindOfChange(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"salt/files/a": "a", "salt/files/sub/b": "b", "old/inner/file": "", "real/.keep": "", "original/deep/file": "", "same": "same\n", "refused": "old",
		"salt/app.sls": `
managed: {file.managed: [name: @DIR@/conf, contents: one]}
appended: {file.append: [name: @DIR@/conf, text: two]}
recursed: {file.recurse: [name: @DIR@/tree, source: 'salt://files']}
removed: {file.absent: [name: @DIR@/old]}
linked: {file.symlink: [name: @DIR@/link, target: real]}
through: {file.managed: [name: @DIR@/link/file, contents: x]}
copied: {file.copy: [name: @DIR@/copy, source: @DIR@/original]}
folder: {file.directory: [name: @DIR@/folder, mode: 750]}
ini: {ini.options_present: [name: @DIR@/app.ini, sections: {main: {a: b}}]}
same: {file.managed: [name: @DIR@/same, contents: same]}
refused: {file.managed: [name: @DIR@/refused, contents: new, check_cmd: 'false']}
parallel: {file.managed: [name: @DIR@/parallel, contents: x, parallel: True]}
command: {cmd.run: [name: touch @DIR@/touched]}
`})
	f.local(exitFailed, "state.apply", "app")
	for path, want := range map[string]string{
		"conf": "appended", "tree/sub/b": "recursed", "old": "removed", "old/inner/file": "removed", "link": "linked", "real/file": "through", "link/file": "through",
		"copy/deep/file": "copied", "folder": "folder", "app.ini": "ini", "parallel": "parallel", "same": "", "refused": "", "touched": "",
	} {
		f.wantBlame(path, want)
	}

	modified := testkit.Must(os.Stat(f.path("tree/a"))).ModTime()
	f.write("tree/a", "z")
	testkit.Check(t, os.Chtimes(f.path("tree/a"), modified, modified))
	testkit.Check(t, os.Chmod(f.path("conf"), 0o400))
	testkit.Check(t, os.Remove(f.path("app.ini")))
	f.write("old/inner/file", "back")
	f.write("folder/new", "")
	for path, want := range map[string]string{
		"tree/a": "recursed edited", "tree/sub/b": "recursed", "conf": "appended edited", "app.ini": "ini edited", "old/inner/file": "removed edited", "folder": "folder",
	} {
		f.wantBlame(path, want)
	}
	ofConf := f.local(exitOK, "state.history", "path="+f.path("conf"), "--out=json", "--out-indent=-1")
	if first, second := strings.Index(ofConf, `"managed"`), strings.Index(ofConf, `"appended"`); first < 0 || second < first || strings.Contains(ofConf, "recursed") {
		t.Errorf("the history of conf is %s", ofConf)
	}
}

func TestAConvergedOrDryRunWritesNothingOnTheHost(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	f.local(exitOK, "state.apply", "app", "test=True")
	f.local(exitOK, "state.apply", "base")
	f.local(exitFailed, "state.apply", "broken")
	if _, err := os.Stat(filepath.Dir(f.path(localRecord))); err == nil {
		t.Error("there is a record")
	}
	f.local(exitOK, "state.apply", "app")
	before := f.read(localRecord)
	if f.local(exitOK, "state.apply", "app"); f.read(localRecord) != before {
		t.Errorf("the record has become %s", f.read(localRecord))
	}
	f.local(exitOK, "state.apply", "app", "pillar={text: two}")
	for count, want := range map[string]int{"0": 2, "1": 1} {
		if listed := f.local(exitOK, "state.history", count); strings.Count(listed, "run:") != want {
			t.Errorf("state.history %s gives %s", count, listed)
		}
	}
}

func TestWipeLeavesNoRecord(t *testing.T) {
	t.Parallel()
	f := newHistoryFleet(t, "")
	f.write("roster", fmt.Sprintf("web1: {port: %d}", f.startServer(sshtest.Options{}).Port))
	f.run(exitOK, "--wipe", "web1", "state.apply", "app")
	if got := f.results(exitOK, "web1", "state.history")["web1"]; got != "[]" {
		t.Errorf("the host's history is %s", got)
	}
}

func TestNeitherHistoryHoldsASecret(t *testing.T) {
	t.Parallel()
	const secret, undeclared = "quince-jelly-4711", "medlar-cheese"
	v := newVault(t, map[string]string{"salt/app.sls": `
'file of {{ pillar.db.pw }}': {file.managed: [name: '@DIR@/{{ pillar.db.pw }}', contents: '{{ pillar.db.pw }}', show_changes: True]}
'echo {{ pillar.db.pw }}': cmd.run
'echo ` + undeclared + `': cmd.run
plain: {file.managed: [name: @DIR@/plain, contents: ` + undeclared + `]}
`})
	v.setPassword(secret)
	v.local(exitOK, "state.apply", "app")
	v.local(exitOK, "state.single", "cmd.run", "echo "+secret)
	var files int
	testkit.Check(t, filepath.WalkDir(v.path("var"), func(path string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), secret) {
			t.Errorf("%s holds the secret: %s", path, text)
		} else if strings.Contains(string(text), "hidden") {
			files++
		}
		return err
	}))
	if record := v.read(localRecord); files != 4 || strings.Contains(record, undeclared) {
		t.Errorf("%d files have hidden it, and the host's record is %s", files, record)
	}
}

func TestDriftHasACause(t *testing.T) {
	t.Parallel()
	const tree = `
edited: {file.managed: [name: @DIR@/edited, contents: one]}
deleted: {file.managed: [name: @DIR@/deleted, contents: one]}
moved: {file.managed: [name: @DIR@/moved, contents: VALUE]}
both: {file.managed: [name: @DIR@/both, contents: VALUE]}
edited-tree: {file.recurse: [name: @DIR@/a, source: 'salt://a']}
moved-tree: {file.recurse: [name: @DIR@/b, source: 'salt://b']}
stray: {file.recurse: [name: @DIR@/c, source: 'salt://a', clean: True]}
by-id: {ssh_known_hosts.present: [name: example.org, config: @DIR@/hosts, enc: ssh-ed25519, hash_known_hosts: False,
  key: AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl]}
`
	f := newFleet(t, map[string]string{"roster": "web1: {}", "salt/a/f": "one\n", "salt/b/f": "one\n", "salt/b/g": "", "salt/app.sls": strings.ReplaceAll(tree, "VALUE", "one")})
	f.run(exitOK, "web1", "state.apply", "app")
	if got := f.results(exitOK, "web1", "inventory.status", "app")["web1"]; got != `{"status": "in_sync", "pending": []}` {
		t.Errorf("it is %s", got)
	}
	for _, path := range []string{"edited", "both", "a/f", "c/stray", "hosts", "salt/b/f"} {
		testkit.Check(t, os.WriteFile(f.path(path), []byte("# two\n"), 0))
	}
	testkit.Check(t, os.Remove(f.path("deleted")))
	f.write("salt/app.sls", strings.ReplaceAll(tree, "VALUE", "two")+"new: {file.managed: [name: @DIR@/new]}\ncommand: {cmd.run: [name: 'true']}")
	wantParts(t, f.results(exitDrift, "web1", "inventory.status", "app")["web1"],
		`"host_edited": ["edited", "deleted", "both", "edited-tree", "by-id"]`, `"tree_moved_on": ["moved", "moved-tree"]`)
	table, _ := f.run(exitDrift, "web1", "inventory.status", "app")
	wantParts(t, table, "(host_edited: edited, ", "(tree_moved_on: moved, moved-tree)")
}

func TestAStateFromARemoteIsBlamedOnItsCommit(t *testing.T) {
	t.Parallel()
	formula := gittest.Init(t, t.TempDir())
	f := newFleet(t, map[string]string{
		"config":       "fileserver_backend: [roots, gitfs]\ngitfs_remotes: ['" + formula.URL() + "']\n",
		"salt/app.sls": "include: [formula]\nown: {file.managed: [name: @DIR@/own]}",
	})
	theirs := formula.Commit("formula.sls", "theirs: {file.managed: [name: "+f.path("theirs")+"]}")
	own := f.commitStates()
	f.write("salt/new", "")
	f.local(exitOK, "state.apply", "app")
	for path, want := range map[string]string{
		"own":    `"commit": "` + own + `", "dirty": true, "id"`,
		"theirs": `"commit": "` + theirs + `", "dirty": false, "remote": "` + formula.URL() + `"`,
	} {
		wantParts(t, f.results(exitOK, "--local", "file.blame", f.path(path))["local"], want)
	}
	wantParts(t, f.results(exitOK, "--local", "state.history")["local"], `"commit": "`+own+`", "dirty": true, "changes"`, `"remote_commit": "`+theirs)
}
