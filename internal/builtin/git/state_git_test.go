package git

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// fixture has the repository origin, whose file v is 1 at the tag v1, 2 on main and dev on dev.
type fixture struct {
	*statetest.Host
	t *testing.T
}

func setUp(t *testing.T) fixture {
	testkit.NeedProgram(t, "git")
	f := fixture{statetest.New(t), t}
	t.Setenv("HOME", f.Dir)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", f.Write(".gitconfig", "[user]\nname=t\nemail=t@example.test\n[protocol \"file\"]\nallow=always\n[maintenance]\nauto=false\n"))
	f.sh(`git init -qb main origin; cd origin; echo 1 >v; git add v; git commit -qm 1; git tag -am v1 v1; echo 2 >v; git commit -qam 2
		git checkout -qb dev; echo dev >v; git commit -qam dev; git checkout -q main`)
	return f
}

func (f fixture) sh(script string) string {
	f.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = f.Dir
	printed, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func (f fixture) args(more ...any) []any {
	return append([]any{"name", f.Path("origin"), "target", f.Path("clone")}, more...)
}

func (f fixture) converge(function, text, keys string, more ...any) {
	f.t.Helper()
	var got []string
	for key := range f.Converge(function, f.args(more...)...).Changes.All() {
		got = append(got, data.Str(key))
	}
	if diff := cmp.Diff(keys, strings.Join(got, ",")); diff != "" {
		f.t.Errorf("keys of changes (-want +got):\n%s", diff)
	}
	f.Want("clone/v", text+"\n")
}

func (f fixture) refuses(words string, more ...any) {
	f.t.Helper()
	before := f.sh("cd clone; git rev-parse HEAD; cat *")
	if result := f.Apply("git.latest", f.args(more...)...); result.Outcome != state.Failed || !strings.Contains(result.Comment, words) {
		f.t.Errorf("should have failed with %q: %s", words, result.Comment)
	}
	if after := f.sh("cd clone; git rev-parse HEAD; cat *"); after != before {
		f.t.Errorf("a refusal changed the clone from %q to %q", before, after)
	}
}

func TestLatestLosesNothingUnlessForced(t *testing.T) {
	f := setUp(t)
	f.Write("clone/stray", "mine\n")
	f.Fails("force_clone", "git.latest", f.args()...)
	f.Fails("abcdef12", "git.latest", f.args("force_clone", true, "rev", "abcdef12")...)
	f.converge("git.latest", "2", "forced clone,new,revision", "force_clone", true)

	f.Write("clone/v", "edited\n")
	f.Unchanged("git.latest", f.args()...)
	f.Unchanged("git.latest", f.args("force_reset", "remote-changes")...)
	f.refuses("force_checkout", "rev", "dev", "branch", "dev")
	f.sh("cd origin; echo 3 >v; git commit -qam 3")
	f.refuses("force_reset")
	f.converge("git.latest", "3", "forced update,revision", "force_reset", "remote-changes")

	f.sh("echo mine >clone/new; cd origin; echo theirs >new; git add new; git commit -qm new")
	f.refuses("untracked")
	f.sh("cd clone; git add new; git commit -qm mine")
	f.refuses("not a fast-forward")
	f.converge("git.latest", "3", "forced update,revision", "force_reset", true)

	f.sh("cd origin; echo 4 >v; git commit -qa --amend -m 4")
	f.refuses("force_fetch", "force_reset", true)
	f.converge("git.latest", "4", "forced update,revision", "force_reset", true, "force_fetch", true)

	f.sh("cd clone; git checkout -q --detach; git commit -q --allow-empty -m alone")
	f.refuses("on no branch", "rev", "dev", "branch", "dev")
}

func TestLatestFollowsTagsAndBranches(t *testing.T) {
	f := setUp(t)
	f.converge("git.latest", "1", "new,revision", "rev", "v1")
	f.converge("git.latest", "2", "revision", "rev", f.sh("git -C origin rev-parse --short main"))
	f.converge("git.latest", "dev", "revision", "rev", "dev", "branch", "work")
	if got := f.sh("git -C clone rev-parse --abbrev-ref HEAD @{u}"); got != "work\norigin/dev" {
		t.Errorf("branch and upstream: %q", got)
	}
	f.sh("cd origin; git tag v2; git tag -d v1")
	f.converge("git.latest", "dev", "new_tags,deleted_tags", "rev", "dev")
	f.Fails("no branch or tag", "git.latest", f.args("rev", "nowhere")...)
}

func TestLatestShallowBareAndSubmodules(t *testing.T) {
	f := setUp(t)
	f.sh(`git clone -q origin lib; cd origin; git submodule -q add "$PWD/../lib" lib; git commit -qm lib`)
	for _, edit := range []string{"true", "cd origin; echo 3 >v; git commit -qam 3"} {
		f.sh(edit)
		f.Converge("git.latest", "name", "file://"+f.Path("origin"), "target", f.Path("shallow"), "rev", "main", "depth", 1, "submodules", true)
		f.Converge("git.latest", "name", f.Path("origin"), "target", f.Path("mirror"), "mirror", true)
		f.Converge("git.latest", "name", f.Path("origin"), "target", f.Path("bare"), "bare", true)
	}
	f.Want("shallow/lib/v", "2\n")
	if got := f.sh("git -C shallow rev-list --count HEAD; git -C mirror show main:v; git -C bare show main:v"); got != "2\n3\n3" {
		t.Errorf("got %q", got)
	}
}

func TestClonedDetachedAndPresent(t *testing.T) {
	f := setUp(t)
	f.converge("git.cloned", "2", "new")
	f.converge("git.cloned", "dev", "branch", "branch", "dev")
	f.converge("git.detached", "1", "HEAD", "rev", "v1")
	f.sh("rm -rf clone")
	if result := f.Apply("git.detached", f.args("rev", "abcdef12")...); result.Outcome != state.Failed || !result.Changes.Has("new") {
		t.Errorf("a commit that is nowhere: %s", result.Comment)
	}
	f.Unchanged("git.detached", f.args("rev", "main")...)
	f.Want("clone/v", "2\n")
	f.sh("rm -rf clone")
	f.converge("git.detached", "2", "HEAD", "rev", "main")
	f.sh("cd origin; echo 3 >v; git commit -qam 3")
	f.converge("git.detached", "3", "HEAD", "rev", "main")
	f.Write("new/stray", "")
	f.Fails("force", "git.present", "name", f.Path("new"))
	f.Converge("git.present", "name", f.Path("new"), "force", true, "shared", 660)
}

func TestConfig(t *testing.T) {
	f := setUp(t)
	f.Converge("git.config_set", "name", "a.b", "value", "--global", "repo", f.Path("origin"))
	f.Converge("git.config_set", "name", "a.many", "multivar", []string{"x", "y\nz", "w"}, "global", true)
	f.Fails("several", "git.config_unset", "name", `a\..*`, "global", true)
	f.Converge("git.config_unset", "name", `a\..*`, "value_regex", "^x", "global", true)
	if got := f.sh("git -C origin config a.b; git config --get-all a.many"); got != "--global\ny\nz\nw" {
		t.Errorf("got %q", got)
	}
}

func TestBadArguments(t *testing.T) {
	h := statetest.New(t)
	for words, args := range map[string][]any{
		"dash":           {"name", "--upload-pack=x"},
		"cannot name":    {"name", "/r", "rev", "--all"},
		"remote-changes": {"name", "/r", "force_reset", "yes"},
		"https://":       {"name", "http://example.test/r", "https_user", "u"},
		"depth":          {"name", "/r", "depth", 1},
	} {
		h.Fails(words, "git.latest", append(args, "target", h.Path("clone"))...)
	}
}

func TestCredentialsAreNeitherShownNorStored(t *testing.T) {
	f := setUp(t)
	const password = "p@ss $word'"
	backend := &cgi.Handler{Path: testkit.NeedProgram(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + f.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "me" || given != password {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	trace := t.TempDir() + "/trace"
	t.Setenv("GIT_SSL_NO_VERIFY", "1")
	t.Setenv("no_proxy", "127.0.0.1")
	t.Setenv("GIT_TRACE", trace)
	f.Converge("git.latest", "name", server.URL+"/origin", "target", f.Path("a"), "https_user", "me", "https_pass", password)
	result := f.Converge("git.latest", "name", strings.Replace(server.URL, "//", "//me:p%40ss%20$word'@", 1)+"/origin", "target", f.Path("b"))
	commands, err := os.ReadFile(trace)
	if all := string(commands) + result.Comment + result.Changes.String() + f.Read("a/.git/config") + f.Read("b/.git/config"); err != nil || strings.Contains(all, "$word") {
		t.Errorf("the password got out (%v):\n%s", err, all)
	}
}

func TestIdentityFromTheFileServer(t *testing.T) {
	f := setUp(t)
	f.Serve("key", "the key")
	f.Write("bin/ssh", "#!/bin/sh\nwhile [ $1 != -i ]; do shift; done\ngrep -q 'the key' $2 || exit 9\nfor last; do :; done\nexec sh -c \"$last\"\n")
	f.sh("chmod +x bin/ssh; mkdir tmp")
	t.Setenv("PATH", f.Path("bin")+":"+os.Getenv("PATH"))
	t.Setenv("TMPDIR", f.Path("tmp"))
	f.Converge("git.latest", "name", "host.test:"+f.Path("origin"), "target", f.Path("clone"), "identity", "salt://key")
	if left := f.sh("ls tmp"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestLatestMovesToAFork(t *testing.T) {
	f := setUp(t)
	f.sh(`git init -qb main fork; cd fork; echo fork >v; git add v; git commit -qm fork; git branch dev/next`)
	fork := []any{"name", f.Path("fork"), "rev", "main"}
	f.converge("git.latest", "2", "new,revision", "rev", "main")
	f.refuses("force_reset", fork...)
	f.converge("git.latest", "fork", "forced update,revision", append(fork, "force_reset", true)...)
	if got := f.sh("cd clone; git remote get-url origin; git for-each-ref --format='%(refname)' refs/remotes/origin/dev"); got != f.Path("fork")+"\nrefs/remotes/origin/dev/next" {
		t.Errorf("the address and the branches: %q", got)
	}
	f.converge("git.latest", "2", "new_tags,forced update,revision", "rev", "main", "force_reset", true)

	f.Converge("git.latest", f.args("target", f.Path("bare"), "bare", true)...)
	f.Converge("git.latest", "name", f.Path("fork"), "target", f.Path("bare"), "bare", true, "force_reset", true, "refspec_branch", "main")
	if got := f.sh("git -C bare show main:v"); got != "fork" {
		t.Errorf("the bare clone has %q", got)
	}
}

func TestAddressChangesBesideUncommittedWork(t *testing.T) {
	f := setUp(t)
	f.sh("git clone -q origin clone; git clone -q origin moved; echo mine >clone/v")
	result := f.Apply("git.latest", f.args("name", f.Path("moved"))...)
	if got := f.sh("cd clone; git remote get-url origin; cat v"); result.Outcome != state.Succeeded || got != f.Path("moved")+"\nmine" {
		t.Errorf("got %q: %s", got, result.Comment)
	}
}

func TestRemoteIsAskedOnceAndMayMoveOn(t *testing.T) {
	f := setUp(t)
	real := testkit.NeedProgram(t, "git")
	// Each ls-remote is followed at once by a push.
	dir := testkit.StandIn(t, "git", fmt.Sprintf(`[ "$1" = ls-remote ] || exec %[1]s "$@"
		%[1]s "$@"; echo >>$here/asked; cd %[2]s; %[1]s commit -q --allow-empty -m later; %[1]s tag t$$`, real, f.Path("origin")))
	for range 2 {
		for function, args := range map[string][]any{
			"git.latest clone": {"rev", "main"}, "git.latest mirror": {"mirror", true}, "git.detached detached": {"rev", "main"},
		} {
			function, target, _ := strings.Cut(function, " ")
			if result := f.Apply(function, f.args(append(args, "target", f.Path(target))...)...); result.Outcome != state.Succeeded {
				t.Errorf("%s: %s", target, result.Comment)
			}
		}
	}
	if asked := len(testkit.Must(os.ReadFile(dir + "/asked"))); asked != 6 {
		t.Errorf("six states asked the remote %d times", asked)
	}
}

func TestSubmoduleThatGitLeavesAlone(t *testing.T) {
	f := setUp(t)
	f.sh(`git clone -q origin lib; cd origin; git submodule -q add "$PWD/../lib" deps/big; git submodule -q add "$PWD/../lib" deps/lib
		git config -f .gitmodules submodule.deps/big.update none; git commit -qam lib`)
	f.converge("git.latest", "2", "new,revision", "submodules", true)
	f.sh("git -C clone/deps/lib checkout -q HEAD~")
	f.converge("git.latest", "2", "submodules", "submodules", true)
	f.Want("clone/deps/lib/v", "2\n")
}

func TestClonedAtACommit(t *testing.T) {
	f := setUp(t)
	f.converge("git.cloned", "2", "new")
	f.converge("git.cloned", "1", "branch", "branch", f.sh("git -C origin rev-parse main~"))
}
