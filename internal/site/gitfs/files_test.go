package gitfs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/test/testkit"
)

func (f *fixture) wantList(s *site.Site, dir, want string) {
	f.t.Helper()
	var names []string
	for _, entry := range testkit.Must(s.HostFiles.List(f.t.Context(), fileserver.Ref{Saltenv: "base", Path: dir})) {
		names = append(names, entry.Path)
	}
	if got := strings.Join(names, " "); got != want {
		f.t.Errorf("%s lists %q, not %q", dir, got, want)
	}
}

func TestMountpointMovesTheTree(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("salt/app/init.sls", "app", "README", "outside")
	f.configure("gitfs_remotes: [{'@FILE@': [root: /salt/, mountpoint: 'salt://a/b/']}]")
	s := f.open()
	f.wantFiles(s, "a/b/app/init.sls", "app", "app/init.sls", "", "a/bapp/init.sls", "", "a/b/../README", "", "a/b", "")
	f.wantList(s, ".", "a a/b a/b/app a/b/app/init.sls")
	f.wantList(s, "a", "a/b a/b/app a/b/app/init.sls")
	f.wantList(s, "a/b/app", "a/b/app/init.sls")
	f.wantList(s, "app", "")
}

func TestNoLinkLeadsOutOfACommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	testkit.Write(t, f.path("outside/secret"), "secret", 0o600)
	f.repo.Commit("in/file", "text", "near", "-> in", "file", "-> "+f.path("outside/secret"), "folder", "-> "+f.path("outside"), "up", "-> ../..")
	f.configure("gitfs_remotes: ['@FILE@']")
	s := f.open()
	f.wantFiles(s, "near/file", "text", "file", "", "folder/secret", "", "up/refs.json", "")
	f.wantList(s, ".", "file folder in in/file near near/file up")
	f.wantList(s, "folder", "")
}

func TestPillarInTheSameRepositoryIsNotServed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.repo.Commit("app.sls", "app", "pillar/keys.sls", "secret", "link", "-> pillar/keys.sls")
	f.branch("dev")
	f.branch("data", "top.sls", "secret")
	f.configure("gitfs_remotes: ['@FILE@']\next_pillar: [git: [{'master @FILE@': [root: pillar]}, 'data @FILE@']]")
	s := f.open()
	f.wantList(s, ".", "app.sls")
	for _, name := range []string{"pillar/keys.sls", "link", "dev:pillar/keys.sls", first + ":pillar/keys.sls", "data:top.sls", "data:app.sls"} {
		_, err := f.read(s, name)
		testkit.WantError(t, err, "never served to a host: it is part of a git pillar")
	}
}

func TestTagsAreSearchedWithoutBeingCheckedOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("salt/top.sls", "top", "salt/_modules/old.py", "def f(): pass")
	var last string
	for i := range 5 {
		last = f.repo.Commit("salt/app.sls", fmt.Sprint(i))
		f.repo.Git("tag", "-am", "release", fmt.Sprint("v", i))
	}
	linked := f.branch("linked", "salt/_files/link", "-> ../app.sls")
	f.configure("gitfs_root: salt\ngitfs_remotes: ['@FILE@']")
	s := f.open()
	f.wantFiles(s, "v0:_modules/old.py", "def f(): pass", "v1:_states/none.py", "", "linked:_files/link", "4")
	if got := f.inCache("trees/*/salt/app.sls"); len(got) != 2 {
		t.Errorf("only base and the branch with a link should be checked out, not %q", got)
	}
	f.wantFiles(s, "v4:top.sls", "top")
	want := []gitfs.Commit{{Remote: f.repo.URL(), Ref: "linked", ID: linked}, {Remote: f.repo.URL(), Ref: "master", ID: last}, {Remote: f.repo.URL(), Ref: "v4", ID: last}}
	if diff := cmp.Diff(want, s.Git.Used()); diff != "" {
		t.Error(diff)
	}
	f.wantFiles(s, "v2:app.sls", "2", last[:9]+":app.sls", "4", "master:app.sls", "", "deadbeef:app.sls", "")
}

func TestRefspecsBringPullRequests(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("file", "master")
	f.repo.Git("update-ref", "refs/pull/7/head", f.branch("proposed", "file", "proposed"))
	f.configure("gitfs_refspecs: ['+refs/heads/master:refs/remotes/origin/master', '+refs/pull/*/head:refs/remotes/origin/pr/*']\ngitfs_remotes: ['@FILE@']")
	f.wantFiles(f.open(), "pr/7:file", "proposed", "proposed:file", "")
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("file", "text")
	f.repo.Git("tag", "v1.0")
	for text, want := range map[string]string{
		"gitfs_remotes: ['@FILE@', {'@FILE@': [mountpint: a]}]":             `master:1: gitfs_remotes: remote 2: `,
		"gitfs_remotes: [{'@FILE@': null, root: salt}]":                     "its settings indented below it",
		"gitfs_remotes: '@FILE@'":                                           "must be a list",
		"gitfs_remotes: [{'@FILE@': [base: v1.1]}]":                         `no branch, tag or commit "v1.1" (did you mean "v1.0"?)`,
		"gitfs_remotes: [{'@FILE@': [all_saltenvs: gone]}]":                 `no branch, tag or commit "gone"`,
		"gitfs_remotes: [{'@FILE@': [saltenv: [dev: [reff: a]]]}]":          "is wrong for dev",
		"gitfs_remotes: [{'@FILE@': [ref_types: [twig]]}]":                  `not "twig"`,
		"gitfs_remotes: ['--upload-pack=touch']":                            "not the address",
		"gitfs_remotes: ['@FILE@']\ngitfs_root: ../up":                      "master:2: gitfs_root: ",
		"ext_pillar: [git: ['mister @FILE@']]":                              `master:1: ` + f.repo.URL() + ` has no branch, tag or commit "mister"`,
		"ext_pillar: [git: [{'master @FILE@': [base: v1.0]}]]":              "only for a remote whose branch is __env__",
		"gitfs_remotes: [{'http://127.0.0.1:1/r': [user: me]}]":             "must both be set",
		"gitfs_remotes: [{'http://127.0.0.1:1/r': [user: a, password: b]}]": "insecure_auth",
		"gitfs_remotes: ['http://me:hun/ter2@127.0.0.1:1/r']":               "%2F",
		"gitfs_remotes: ['http://me:hun%ter2@127.0.0.1:1/r']":               "%25",
		"gitfs_remotes: ['ssh://me:hunter2@127.0.0.1:1/r']":                 "only an http or https address",
		"gitfs_remotes: [{'ssh://127.0.0.1:1/r': [privkey: '@DIR@/none']}]": "privkey",
	} {
		f.configure(text)
		if message := f.wantRefusal(want); strings.Contains(message, "ter2") {
			t.Errorf("the password is in: %s", message)
		}
	}
}

func TestRemoteWithoutBaseServesItsOtherEnvironments(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo.Commit("file", "text")
	f.repo.Git("branch", "-m", "main")
	f.configure("gitfs_remotes: [{'@FILE@': [saltenv: [qa: [ref: gone]]]}]")
	s := f.open()
	f.wantLog(`\"master\" (did you mean \"main\"?), so the environment base gets no files from it`)
	f.wantFiles(s, "file", "", "main:file", "text")
	_, err := f.read(s, "qa:file")
	testkit.WantError(t, err, `no branch, tag or commit "gone"`)
}
