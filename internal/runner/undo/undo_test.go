package undo_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/testkit"
)

func (h *host) sees(script, want string) {
	h.Helper()
	if got := strings.Join(strings.Fields(h.sh(script)), " "); got != want {
		h.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (h *host) isAs(want map[string]string) {
	h.Helper()
	if diff := cmp.Diff(want, h.snapshot()); diff != "" {
		h.Errorf("the tree (-want +got):\n%s", diff)
	}
}

func managed(name, text string) string {
	return fmt.Sprintf("file.managed {name: '@/%s', contents: %s, makedirs: true}", name, text)
}

func TestWhatHasChangedSinceIsRefusedBeforeAnyChange(t *testing.T) {
	for name, edit := range map[string]string{
		"content": "echo edited >> a", "mode": "chmod 600 a", "removal": "rm a", "return": "echo back > gone", "new file": "echo mine > new/mine",
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.sh("echo old > a; echo old > b; echo old > gone")
			h.apply(managed("a", "new"), managed("b", "new"), managed("new/file", "new"), "file.absent {name: '@/gone'}")
			h.sh(edit)
			edited := h.snapshot()
			h.expect(false, job{Dry: true}, "force=True")
			h.expect(false, job{}, "changed since the run run1: @/")
			h.expect(true, job{Force: true, Dry: true}, "Would undo file.managed")
			h.isAs(edited)
			h.expect(true, job{Force: true})
			h.sees("cat a b gone; test ! -e new/file", "old old old")
			if name == "new file" {
				h.sees("cat new/mine", "mine")
			}
		})
	}
}

func TestAnEditAfterARunWasKilledIsRefusedToo(t *testing.T) {
	h := newHost(t)
	h.sh("echo old > a")
	if got := h.do(job{States: []string{managed("a", "new"), "cmd.run {name: 'kill -9 $PPID', python_shell: true}"}}); !got.cut {
		t.Fatal(got.out)
	}
	h.sh("until [ a -nt ../journals/1-run1.undo ]; do echo edited > a; done")
	h.expect(false, job{}, "changed since the run run1: @/a")
	h.expect(true, job{Force: true}, "What s1 (cmd.run) did cannot be undone")
	h.sees("cat a", "old")
}

func TestWhatACommandMadeIsNeverDeleted(t *testing.T) {
	h := newHost(t)
	h.sh("echo old > was-a-file")
	h.apply("file.directory {name: '@/data'}", "file.directory {name: '@/was-a-file', force: true}",
		"cmd.run {name: 'echo rows > @/data/db; echo rows > @/was-a-file/db', python_shell: true}", "file.append {name: '@/data/db', text: more}")
	h.expect(true, job{}, "@/data was left as it is", "s2 (cmd.run)", "and is now @/was-a-file.kept-")
	h.sees("cat data/db was-a-file was-a-file.kept-*/db", "rows old rows")
}

func TestALinkInPlaceOfADirectoryIsNotFollowed(t *testing.T) {
	h := newHost(t)
	h.sh("mkdir home other; echo old > home/conf; echo precious | tee other/conf > other/new")
	h.apply(managed("home/conf", "new"), managed("home/new", "new"))
	h.sh("rm -r home; ln -s other home")
	h.expect(false, job{Force: true}, "Could not restore @/home/conf")
	h.sees("cat other/conf other/new", "precious precious")
}

func TestTheLastThreeRunsThatChangedSomethingAreKept(t *testing.T) {
	h := newHost(t)
	for i := range 4 {
		h.apply(managed("a", fmt.Sprint("v", i+1)))
	}
	h.apply(managed("a", "v4"))
	h.expect(false, job{States: []string{"file.managed {name: '@/a', contents: refused, check_cmd: 'false'}"}})
	h.apply("cmd.run {name: 'true'}")
	h.sees("cd ../journals; ls; stat -c %a . * | uniq", "2-run2.undo 3-run3.undo 4-run4.undo 5-run7.empty 700 600")
	h.expect(false, job{}, "nothing to undo in the run run7", "s0 (cmd.run)", "can take run4, run3, run2")
	h.expect(false, job{ID: "run1"}, `keeps no run "run1"`)
	h.expect(false, job{ID: "run3"}, "changed since")
	for _, id := range []string{"run4", "run3", "run2"} {
		h.expect(true, job{ID: id})
	}
	h.sees("cat a", "v1")
}

func TestARunThatCannotSaveStopsBeforeTheChange(t *testing.T) {
	h := newHost(t)
	h.sh("for name in a b c; do head -c 30000 /dev/zero > $name; done; head -c 100000 /dev/zero > large")
	const limit = 80000
	for _, name := range []string{"a", "b"} {
		h.expect(true, job{States: []string{managed(name, "new")}, Limit: limit})
	}
	before := h.snapshot()
	h.expect(false, job{States: []string{"file.absent {name: '@/large'}", managed("later", "new")}, Limit: limit}, "undo_max_size allows 80000", "The run stops here")
	h.isAs(before)
	h.sees("ls ../journals", "1-run1.undo 2-run2.undo")
	h.expect(true, job{States: []string{managed("c", "new")}, Limit: limit})
	h.sees("ls ../journals", "2-run2.undo 3-run4.undo")

	listener := "cmd.wait {name: 'touch @/listened', listen: [s0]}"
	h.expect(false, job{States: []string{managed("d", "new"), listener, "file.absent {name: '@/large'}"}, Limit: limit}, "The run stops here")
	h.sees("ls", "a b c d large")

	h.sh("chmod 755 ../journals")
	h.expect(false, job{States: []string{managed("a", "newer")}}, "is not this user's private folder")
	h.sees("cat a", "new")
}

func TestAJournalThatCannotBeTrustedChangesNothing(t *testing.T) {
	for edit, word := range map[string]string{
		"1s/1/2/": "a later release", "s/^old-text/bad-text/": "the copy of @/a", `s/^{"done"/{done/`: "is damaged at byte",
	} {
		t.Run(word, func(t *testing.T) {
			h := newHost(t)
			h.sh("echo old-text > a")
			h.apply(managed("a", "new"), managed("b", "new"))
			h.sh("sed -i '" + edit + "' ../journals/*")
			h.expect(false, job{Force: true}, word)
			h.sees("cat a b", "new new")
		})
	}
}

// It also has a name that is not UTF-8, and a record that was cut short.
func TestAJournalOfVersion1Opens(t *testing.T) {
	h := newHost(t)
	h.sh("echo new > a\xff; mkdir -m 700 ../journals")
	journal := fmt.Sprintf(`xssh undo 1
{"state":{"number":1,"id":"motd","name":"motd","function":"file.managed"}}
{"content":4}
old
{"before":{"state":1,"name":"%%%s/a%%FF","is":{"mode":33184,"uid":%d,"gid":%d,"size":4,"at":101,"links":1,`+
		`"sha256":"01d09d19c2139a46aebfb577780d123d7396e97201bc7ead210a2ebff8239dee"}}}
{"before":{"sta`, h.tree, os.Geteuid(), os.Getegid())
	if err := os.WriteFile(h.dir+"/journals/1-old.undo", []byte(journal), 0o600); err != nil {
		t.Fatal(err)
	}
	h.expect(true, job{})
	h.sees("cat a*; stat -c %a a*", "old 640")
}

func TestReactionsFollowWhatIsRestored(t *testing.T) {
	h := newHost(t)
	h.sh("echo old > a; echo same > b")
	react := func(word, requisite string) string {
		return "cmd.wait {name: 'echo " + word + " $(cat @/a) >> @/log; test ! -e @/broken', python_shell: true, " + requisite + "}"
	}
	h.expect(true, job{Secret: "quince-text", States: []string{
		managed("a", "new"), managed("b", "same"),
		react("watch", "watch: [s0]"), react("listen", "listen: [s0]"), react("idle", "watch: [s1]"), react("quince-text", "watch: [s0]"),
	}})
	h.sees("grep -rl quince-text ../journals | wc -l; rm log; touch broken", "0")
	h.expect(false, job{})
	h.sees("cat log; rm log broken", "watch old listen old")
	h.expect(false, job{}, "Its declaration holds a secret")
	h.sees("cat log; ls ../journals", "watch old listen old")
}

func TestAnImmutableFileComesBack(t *testing.T) {
	h := newHost(t)
	if h.sh("echo old > a; echo old > b; chattr +i a 2>/dev/null || echo no") != "" {
		t.Skip("it needs root, chattr and a filesystem with flags")
	}
	defer h.sh("chattr -i a b")
	h.apply("file.managed {name: '@/a', contents: new, attrs: ''}", "file.managed {name: '@/b', contents: new, attrs: i}")
	h.expect(true, job{})
	h.sees("cat a b; lsattr a b | tr -d e-", "old old i a b")
}

func TestAPatchedTreeComesBack(t *testing.T) {
	testkit.NeedProgram(t, "patch")
	h := newHost(t)
	h.sh(`mkdir old new new/sub; seq 9 > 'old/a b'; seq 9 | sed s/5/five/ > 'new/a b'; echo x > new/sub/file; echo x > old/gone
		diff -Nru old new > ../patch || true; sed -i 1i0 'old/a b'`)
	before := h.snapshot()
	h.apply("file.patch {name: '@/old', source: '" + h.dir + "/patch', strip: 1}")
	h.sees("ls old", "a b a b.orig sub")
	h.expect(true, job{})
	h.isAs(before)
}

func TestALargeTreeComesBackWithItsACL(t *testing.T) {
	testkit.NeedProgram(t, "setfacl")
	h := newHost(t)
	h.sh("mkdir big shared; touch shared/file; seq 150 | split -l 1 - big/; setfacl -m u:1:r big/aa; setfacl -d -m u:2:rw big")
	before, lists := h.snapshot(), h.sh("getfacl big big/aa big/ab shared shared/file")
	h.apply("file.absent {name: '@/big'}", "acl.present {name: '@/shared', acl_type: user, acl_name: root, perms: rw, recurse: true}")
	h.expect(true, job{})
	if h.isAs(before); h.sh("getfacl big big/aa big/ab shared shared/file") != lists {
		t.Errorf("the ACLs were:\n%s", lists)
	}
}
