package pip

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// standIn has lib 1.0 while the file lib exists. Like pip, it reads files of requirements and fills in their variables.
const standIn = `cd "$HOST"
case $1 in
list) [ ! -e broken ] || exit 2; [ -e lib ] && echo '[{"name": "Lib", "version": "1.0"}]' || echo '[]' ;;
uninstall) [ -e stuck ] || rm lib ;;
install)
	echo "$@" >argv; echo "$PIP_INDEX_URL" >read; touch lib
	for a; do case $a in --requirement=*) eval "echo \"$(cat "${a#*=}")\"" >>read ;; esac; done ;;
esac`

func newHost(t *testing.T) *statetest.Host {
	h := statetest.New(t)
	t.Setenv("HOST", h.Dir)
	testkit.StandIn(t, "pip3", standIn)
	return h
}

func TestInstallAndRemove(t *testing.T) {
	h := newHost(t)
	if changes := h.Converge("pip.installed", "name", "lib>=1").Changes; changes.Text("lib==1.0") != "Installed" {
		t.Errorf("got %s", changes)
	}
	h.Unchanged("pip.removed", "name", "lib<1")
	h.Fails("by its name", "pip.removed", "name", "/src/lib")
	h.Converge("pip.removed", "name", "LIB==1.0")

	h.Write("lib", "")
	h.Write("stuck", "")
	h.Fails("still installed", "pip.removed", "name", "lib")
	h.Write("broken", "")
	h.Fails("status 2", "pip.removed", "name", "lib")
}

func TestCredentialsStayOutOfSight(t *testing.T) {
	h := newHost(t)
	at := func(name string) string { return "https://me:s3cret@example.test/" + name }
	result := h.Apply("pip.installed", "name", "all", "pkgs", []string{"lib @ " + at("lib.zip"), "git+" + at("other.git@v1")},
		"index_url", at("index"), "extra_index_url", []string{at("extra"), "https://example.test/open"}, "find_links", at("a&b"))
	h.Want("read", at("index")+"\n--extra-index-url="+at("extra")+"\n--find-links='"+at("a&b")+"'\nlib @ "+at("lib.zip")+"\n")
	shown := h.Read("argv") + result.Comment + result.Changes.String()
	if strings.Contains(shown, "s3cret") || !strings.Contains(shown, "--extra-index-url=https://example.test/open git+https://example.test/other.git@v1") {
		t.Error(shown)
	}
}

func TestCredentialsInExtraArgsStayOutOfSight(t *testing.T) {
	h := newHost(t)
	at := func(name string) string { return "https://me:s3cret@example.test/" + name }
	h.Apply("pip.installed", "name", "lib", "index_url", "https://example.test/beaten", "extra_args", []any{
		at("lib.zip"), "--pre", "-i", at("index"), data.NewMap("--extra-index", at("extra")), "-f" + at("links"),
		"--proxy=me:s3cret@example.test:3128", "--constraint=" + at("pins"), "-f", "/srv/wheels",
	})
	h.Want("read", at("index")+"\n"+at("lib.zip")+"\n--extra-index-url="+at("extra")+"\n--find-links="+at("links")+"\n--constraint="+at("pins")+"\n")
	if argv := h.Read("argv"); strings.Contains(argv, "s3cret") || !strings.HasPrefix(argv, "install --pre -f /srv/wheels lib ") {
		t.Error(argv)
	}
	h.Apply("pip.installed", "name", "other", "index_url", "https://example.test/own", "extra_args", []string{"--isolated"})
	h.Want("argv", "install --index-url=https://example.test/own --isolated other\n")
}

func TestWhatOnlyPipCanJudgeSucceeds(t *testing.T) {
	h := newHost(t)
	for _, args := range [][]any{
		{"name", "lib", "force_reinstall", true},
		{"name", "lib", "ignore_installed", true},
		{"name", "all", "requirements", h.Write("requirements.txt", "lib\n")},
		{"name", "all", "editable", "git+https://example.test/lib.git"},
		{"name", "https://example.test/lib.zip"},
		{"name", `other; python_version < "3"`},
		{"name", "other", "extra_args", []string{"--prefix=/opt"}},
	} {
		if got := h.Apply("pip.installed", args...); got.Outcome != state.Succeeded {
			t.Errorf("%v: %s", args, got.Comment)
		}
	}
	if got := h.Apply("pip.installed", "name", "other", "force_reinstall", true); got.Outcome != state.Failed {
		t.Errorf("a package that did not arrive gave %+v", got)
	}
}

func TestAFailedRemovalReportsWhatIsGone(t *testing.T) {
	h := newHost(t)
	testkit.StandIn(t, "pip3", standIn+`; [ $1 != uninstall ]`)
	h.Write("lib", "")
	if got := h.Apply("pip.removed", "name", "lib"); got.Outcome != state.Failed || got.Changes.String() != "{'Lib': 'Removed'}" {
		t.Errorf("got %+v", got)
	}
}

func TestRequirementsMayStartWithAByteOrderMark(t *testing.T) {
	h := newHost(t)
	h.Converge("pip.installed", "name", "lib")
	h.Converge("pip.removed", "name", "other", "requirements", h.Write("requirements.txt", "\uFEFFlib\r\n"))
}

func TestInstallTakesRequirementsSecond(t *testing.T) {
	h := newHost(t)
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "pip.install", Args: arg.Of(nil, h.Write("requirements.txt", "lib\n"), h.Path("venv")), WantErr: "no pip or Python at " + h.Path("venv")},
	})
}
