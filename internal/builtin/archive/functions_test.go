package archive

import (
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func with(args arg.List, keywords ...any) arg.List {
	args.Keywords = data.NewMap(keywords...)
	return args
}

func hostWithKit(t *testing.T) *statetest.Host {
	h := statetest.New(t)
	h.Env.Opts.Set("cachedir", h.Path("cache"))
	h.Write("kit/a", "A")
	h.Write("kit/sub/b", "B")
	h.Write("out/", "")
	return h
}

func TestTarAndGzip(t *testing.T) {
	testkit.NeedProgram(t, "tar")
	h := hostWithKit(t)
	tar := h.Path("web1.tar")
	testkit.Check(t, os.Symlink("a", h.Path("kit/l")))
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "archive.tar", Args: with(arg.Of("cf", h.Path("{{ grains.id }}.tar"), "kit/*"), "cwd", h.Dir, "template", "jinja"), Want: "[]"},
		{Function: "archive.tar", Args: with(arg.Of("cf", tar, "none/*"), "cwd", h.Dir), WantErr: "nothing matches"},
		{Function: "archive.gzip", Args: arg.Of(tar), Want: "[]"},
		{Function: "archive.list", Args: arg.Of(tar + ".gz"), Want: "['kit/a', 'kit/l', 'kit/sub/', 'kit/sub/b']"},
		{Function: "archive.list", Args: with(arg.Of(tar+".gz"), "strip_components", 2), Want: "['b']"},
		{Function: "archive.list", Args: with(arg.Of(tar+".gz"), "verbose", true),
			Want: "{'dirs': ['kit/sub/'], 'files': ['kit/a', 'kit/sub/b'], 'links': ['kit/l'], 'top_level_dirs': ['kit/'], 'top_level_files': [], 'top_level_links': []}"},
		{Function: "archive.gunzip", Args: arg.Of(tar + ".gz"), Want: "[]"},
		{Function: "archive.tar", Args: arg.Of("xvf", tar, "kit/a", h.Path("out")), Want: "['kit/a']"},
	})
	h.Want("out/kit/a", "A")
	ctx, failed := module.TrackFailure(t.Context())
	if printed, err := h.Env.Call(ctx, "archive.tar", arg.Of("xf", h.Path("none.tar"))); err != nil || !failed() || !data.Truth(printed) {
		t.Errorf("a tar that failed gave %v, %v", printed, err)
	}
}

func TestZipAndUnzip(t *testing.T) {
	h := hostWithKit(t)
	zip := h.Path("kit/all.zip")
	const names = "['kit/', 'kit/a', 'kit/sub/', 'kit/sub/b']"
	testkit.Check(t, os.Chmod(h.Path("kit/a"), 0o750))
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "archive.zip", Args: arg.Of(zip, "kit"), WantErr: `needs "cwd"`},
		{Function: "archive.zip", Args: with(arg.Of(zip, "kit"), "cwd", h.Dir), Want: names},
		{Function: "archive.zip", Args: with(arg.Of(zip, h.Path("kit")), "cwd", h.Dir), Want: names},
		{Function: "archive.zip", Args: with(arg.Of(zip, "kit,none"), "cwd", h.Dir), WantErr: "none"},
		{Function: "archive.list", Args: arg.Of(zip), Want: names},
		{Function: "archive.is_encrypted", Args: arg.Of(zip), Want: "False"},
		{Function: "archive.is_encrypted", Args: arg.Of(h.Path("kit/a")), WantErr: "not a sound zip"},
		{Function: "archive.unzip", Args: with(arg.Of(zip, h.Path("new"), "kit/sub/b"), "trim_output", 2), Want: "['kit/', 'kit/a', 'List trimmed after 2 files.']"},
	})
	if tree := h.Tree(); tree["new/kit/a"] != "750 A" || tree["new/kit/sub/b"] != "" {
		t.Error(tree)
	}
}

func TestZipPrograms(t *testing.T) {
	testkit.NeedProgram(t, "zip")
	unzip := testkit.NeedProgram(t, "unzip")
	h := hostWithKit(t)
	const password = `s3 "cr\et`
	plain, locked, me := h.Path("plain.zip"), h.Path("locked.zip"), testkit.Must(account.LookupUID(os.Geteuid())).Name
	testkit.Must(shell.Command{Argv: []string{"zip", "-P", password, locked, "kit/sub/b"}, Dir: h.Dir}.Output(t.Context()))
	testkit.StandIn(t, "unzip", `case $* in *s3\ *) exit 9 ;; esac; exec `+unzip+` "$@"`)
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "archive.cmd_zip", Args: with(arg.Of(plain, "kit/a"), "cwd", h.Dir), Want: "['  adding: kit/a (stored 0%)']"},
		{Function: "archive.cmd_unzip", Args: with(arg.Of(plain, h.Path("out")), "options", "-q"), Want: "[]"},
		{Function: "archive.zip", Args: with(arg.Of(plain, "sub"), "cwd", h.Path("kit"), "runas", me), Want: "['sub/', 'sub/b']"},
		{Function: "archive.list", Args: arg.Of(plain), Want: "['sub/', 'sub/b']"},
		{Function: "archive.zip", Args: with(arg.Of(h.Path("bare"), "a"), "cwd", h.Path("kit"), "runas", me), Want: "['a']"},
		{Function: "archive.list", Args: arg.Of(h.Path("bare"), "zip"), Want: "['a']"},
		{Function: "archive.is_encrypted", Args: arg.Of(locked), Want: "True"},
		{Function: "archive.list", Args: arg.Of(locked), Want: "['kit/sub/', 'kit/sub/b']"},
		{Function: "archive.unzip", Args: with(arg.Of(locked, h.Path("out")), "password", "wrong"), WantErr: "unzip"},
		{Function: "archive.unzip", Args: with(arg.Of(locked, h.Path("out")), "password", password), Want: "['kit/sub/b']"},
	})
	h.Want("out/kit/a", "A")
	h.Want("out/kit/sub/b", "B")
}
