package git

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
)

// call makes a call that must succeed, and checks that its result holds a text.
func (f fixture) call(want, function string, args arg.List) {
	f.t.Helper()
	if got, err := f.Env.Call(f.t.Context(), function, args); err != nil || !strings.Contains(data.Str(got), want) {
		f.t.Errorf("%s gave %s and the error %v; want %q in it", function, data.Repr(got), err, want)
	}
}

func (f fixture) prints(script, want string) {
	f.t.Helper()
	if got := f.sh(script); got != want {
		f.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestWorkingOnFiles(t *testing.T) {
	f := setUp(t)
	repo := f.Path("new/repo")
	f.call("Initialized empty shared", "git.init", with(arg.Of(repo), "shared", 660, "opts", "-b 'main'"))
	f.Write("new/repo/-a", "1\n")
	f.call("add '-a'", "git.add", arg.Of(repo, "-a"))
	f.call("+1", "git.diff", with(arg.Of(repo), "cached", true))
	f.call("-first", "git.commit", with(arg.Of(repo, "-first"), "git_opts", "-c user.name='A B'"))
	f.prints("git -C new/repo log --format=%an; git -C new/repo config core.sharedRepository", "A B\n0660")
	f.Write("new/repo/-a", "2\n")
	f.call("-2\n+1", "git.diff", with(arg.Of(repo), "no_index", true, "paths", "./-a,"+f.Write("other", "1\n")))
	f.call("Saved", "git.stash", arg.Of(repo))
	f.Want("new/repo/-a", "1\n")
	f.call("Dropped", "git.stash", arg.Of(repo, "pop"))
	f.call("", "git.discard_local_changes", arg.Of(repo))
	f.Want("new/repo/-a", "1\n")
	f.call("rm '-a'", "git.rm", arg.Of(repo, "-a"))
	f.call("HEAD is now at", "git.reset", arg.Of(repo, []string{"--hard", "--"}))
	f.call("True", "git.archive", arg.Of(repo, f.Path("out.tar")))
	f.prints("tar -tf out.tar", "repo/\nrepo/-a")
	moduletest.CheckIn(t, f.Env, []moduletest.Case{
		{Function: "git.checkout", Args: arg.Of(repo), WantErr: `give "rev"`},
		{Function: "git.checkout", Args: arg.Of(repo, "--force"), WantErr: "dash"},
		{Function: "git.commit", Args: arg.Of(repo, "empty"), WantErr: "nothing to commit"},
		{Function: "git.diff", Args: with(arg.Of(repo), "no_index", true, "paths", "a,b"), WantErr: "Could not access"},
	})
}

func TestWorkingOnHistory(t *testing.T) {
	f := setUp(t)
	repo, main := f.Path("origin"), f.sh("git -C origin rev-parse main")
	moduletest.CheckIn(t, f.Env, []moduletest.Case{
		{Function: "git.rev_parse", Args: arg.Of(repo, "HEAD", "--abbrev-ref"), Want: "main"},
		{Function: "git.merge_base", Args: arg.Of(repo, "main,dev"), Want: main},
		{Function: "git.merge_base", Args: with(arg.Of(repo, "main,dev"), "is_ancestor", true), Want: "True"},
		{Function: "git.merge_base", Args: with(arg.Of(repo, "dev,main"), "is_ancestor", true), Want: "False"},
		{Function: "git.merge_base", Args: with(arg.Of(repo, "dev,nope"), "is_ancestor", true), WantErr: "nope"},
		{Function: "git.branch", Args: arg.Of(repo, "topic"), Want: "True"},
		{Function: "git.checkout", Args: arg.Of(repo, "topic"), Want: "Switched to branch 'topic'"},
		{Function: "git.symbolic_ref", Args: arg.Of(repo, "refs/alias", "refs/heads/dev"), Want: ""},
		{Function: "git.symbolic_ref", Args: arg.Of(repo, "refs/alias"), Want: "refs/heads/dev"},
		{Function: "git.tag", Args: arg.Of(repo, "v2", "dev", "two"), Want: ""},
		{Function: "git.describe", Args: arg.Of(repo, "dev"), Want: "v2"},
		{Function: "git.rebase", Args: arg.Of(repo, "dev", "-i"), WantErr: "interactive"},
	})
	f.call("+dev", "git.merge_tree", arg.Of(repo, "main", "dev"))
	f.call("", "git.rebase", arg.Of(repo, "dev"))
	f.Want("origin/v", "dev\n")
	f.call("'main'", "git.checkout", arg.Of(repo, "-"))
	f.call("Fast-forward", "git.merge", arg.Of(repo, "topic"))
}

func TestWorkingWithRemotes(t *testing.T) {
	f := setUp(t)
	origin, repo := f.Path("origin"), f.Path("clones/one")
	short := func(rev string) string { return f.sh("git -C origin rev-parse --short " + rev) }
	f.call("True", "git.clone", arg.Of(f.Path("clones"), origin, "one"))
	f.sh("cd origin; echo 3 >v; git commit -qam 3; git tag v3; git branch fresh")
	addresses := "{'fetch': 'https://<redacted>@git.test/r', 'push': '%s'}"
	moduletest.CheckIn(t, f.Env, []moduletest.Case{
		{Function: "git.fetch", Args: arg.Of(repo), Want: fmt.Sprintf("{'new branches': ['fresh'], 'new tags': ['v3'], 'updated branches': {'main': {'old': '%s', 'new': '%s'}}}", short("main^"), short("main"))},
		{Function: "git.fetch", Args: arg.Of(repo), Want: "{}"},
		{Function: "git.push", Args: arg.Of(repo, "origin", "main:pushed"), Want: ""},
		{Function: "git.ls_remote", Args: arg.Of(repo, "origin", "pushed"), Want: "{'refs/heads/pushed': '" + f.sh("git -C origin rev-parse main^") + "'}"},
		{Function: "git.remote_get", Args: arg.Of(repo, "web"), WantErr: "no remote"},
		{Function: "git.remote_set", Args: with(arg.Of(repo, "https://git.test/r", "web"), "https_user", "me", "push_url", "/p"), Want: fmt.Sprintf(addresses, "/p")},
		{Function: "git.remote_set", Args: with(arg.Of(repo, "https://git.test/r", "web"), "https_user", "me", "https_pass", "p@w"), Want: fmt.Sprintf(addresses, "https://<redacted>@git.test/r")},
	})
	f.prints("git -C clones/one remote get-url web", "https://me:p%40w@git.test/r")
	f.call("Fast-forward", "git.pull", arg.Of(repo))
	f.call("", "git.submodule", arg.Of(repo, "add", []string{origin, "lib"}))
	f.Want("clones/one/lib/v", "3\n")
}

func TestWorktrees(t *testing.T) {
	f := setUp(t)
	repo, tree := f.Path("origin"), f.Path("tree")
	f.call("Preparing worktree", "git.worktree_add", with(arg.Of(repo, tree, "v1"), "detach", true))
	f.call("'detached': True, 'branch': None, 'tags': ['v1']}", "git.list_worktrees", arg.Of(repo))
	moduletest.CheckIn(t, f.Env, []moduletest.Case{
		{Function: "git.is_worktree", Args: arg.Of(tree), Want: "True"},
		{Function: "git.is_worktree", Args: arg.Of(repo), Want: "False"},
		{Function: "git.is_worktree", Args: arg.Of(f.Dir), Want: "False"},
		{Function: "git.worktree_rm", Args: arg.Of(repo), WantErr: "not the top"},
		{Function: "git.worktree_rm", Args: arg.Of(tree), Want: "True"},
	})
	f.call("{'"+tree+"': {'stale': True", "git.list_worktrees", arg.Of(repo, true))
	f.call("Removing worktrees/tree", "git.worktree_prune", arg.Of(repo))
	f.call("{}", "git.list_worktrees", arg.Of(repo, true))
}
