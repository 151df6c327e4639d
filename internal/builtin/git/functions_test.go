package git

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
)

func with(args arg.List, keywords ...any) arg.List {
	args.Keywords = data.NewMap(keywords...)
	return args
}

func TestFunctions(t *testing.T) {
	f := setUp(t)
	f.sh(`git clone -q origin clone; cd clone; git remote add web https://me:secret@git.test/r; echo 3 >v; touch added 'not added'; git add added`)
	clone, origin := f.Path("clone"), f.Path("origin")
	hash := func(rev string) string { return f.sh("git -C origin rev-parse " + rev) }
	moduletest.CheckIn(t, f.Env, []moduletest.Case{
		{Function: "git.version", Want: strings.Fields(f.sh("git --version"))[2]},
		{Function: "git.current_branch", Args: arg.Of(clone), Want: "main"},
		{Function: "git.current_branch", Args: arg.Of("clone"), WantErr: "absolute"},
		{Function: "git.revision", Args: arg.Of(clone), Want: hash("main")},
		{Function: "git.revision", Args: arg.Of(clone, "origin/dev", true), Want: hash("--short dev")},
		{Function: "git.revision", Args: arg.Of(clone, "--all"), WantErr: "dash"},
		{Function: "git.describe", Args: arg.Of(clone), Want: "v1-1-g" + hash("--short main")},
		{Function: "git.list_branches", Args: arg.Of(origin), Want: "['dev', 'main']"},
		{Function: "git.list_branches", Args: arg.Of(clone, true), Want: "['origin/HEAD', 'origin/dev', 'origin/main']"},
		{Function: "git.list_tags", Args: arg.Of(clone), Want: "['v1']"},
		{Function: "git.remotes", Args: arg.Of(clone), Want: fmt.Sprintf("{'origin': {'fetch': '%[1]s', 'push': '%[1]s'}, 'web': {'fetch': '%[2]s', 'push': '%[2]s'}}", origin, "https://<redacted>@git.test/r")},
		{Function: "git.status", Args: arg.Of(clone), Want: "{'modified': ['v'], 'new': ['added'], 'untracked': ['not added']}"},
		{Function: "git.remote_refs", Args: arg.Of(origin, true), Want: fmt.Sprintf("{'refs/heads/dev': '%s', 'refs/heads/main': '%s'}", hash("dev"), hash("main"))},
		{Function: "git.config_set", Args: with(arg.Of("a.b", "1"), "cwd", clone), Want: "['1']"},
		{Function: "git.config_set", Args: with(arg.Of("a.b", "2"), "cwd", clone, "add", true), Want: "['1', '2']"},
		{Function: "git.config_get", Args: arg.Of("a.b", clone), Want: "2"},
		{Function: "git.config_get_regexp", Args: with(arg.Of(`^a\.`), "cwd", clone), Want: "{'a.b': ['1', '2']}"},
		{Function: "git.config_unset", Args: with(arg.Of("a.b"), "cwd", clone), WantErr: "several"},
		{Function: "git.config_unset", Args: with(arg.Of("a.b"), "cwd", clone, "all", true), Want: "True"},
		{Function: "git.config_get", Args: arg.Of("a.b", clone), Want: "None"},
	})
}

func TestEditsOfOneConfigTakeTurns(t *testing.T) {
	f := setUp(t)
	ctx := hostfs.WithLocking(t.Context())
	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() {
			if _, err := f.Env.Call(ctx, "git.config_set", with(arg.Of("a.b", fmt.Sprint(i)), "global", true, "add", true)); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	if got := f.sh("git config --get-all a.b | sort | tr -d '\n'"); got != "01234567" {
		t.Errorf("got the values %s", got)
	}
}
