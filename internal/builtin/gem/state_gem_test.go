package gem

import (
	"os/exec"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// standIn has a gem while a file of its name exists. Like gem, it succeeds in not removing a default one.
const standIn = `cd "$HOST"; for last; do :; done
case $1 in
list) [ ! -e broken ] || exit 1; [ "$2" != --local ] || exit 0; [ -e "$last" ] || { echo false; exit 1; }; echo true ;;
install) touch "$2" ;;
uninstall) [ "$last" = json ] || rm "$last" ;;
esac`

func TestInstallAndRemove(t *testing.T) {
	h := statetest.New(t)
	t.Setenv("HOST", h.Dir)
	testkit.StandIn(t, "gem", standIn)
	h.Converge("gem.installed", "name", "rake my-tool json")
	h.Unchanged("gem.installed", "name", "/srv/my-tool-1.2.gem")
	h.Converge("gem.removed", "name", "rake my-tool")
	h.Fails("still installed", "gem.removed", "name", "json")
	h.Fails("gemrc", "gem.installed", "name", "rake", "source", "https://me:s3cret@example.test")
	h.Write("broken", "")
	h.Fails("status 1", "gem.removed", "name", "rake")
}

// buildGems has the real gem work in a temporary folder, and builds gems there from the rest of their specifications.
func buildGems(t *testing.T, files map[string]string) *statetest.Host {
	gem, h := testkit.NeedProgram(t, "gem"), statetest.New(t)
	t.Setenv("GEM_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GEMRC", h.Write("gemrc", "install: --local\n"))
	h.Write("extconf.rb", "abort")
	for file, spec := range files {
		build := exec.Command(gem, "build", h.Write("spec", `Gem::Specification.new { |s| s.summary = "s"; s.authors = ["a"]; `+spec+" }"), "--output", file)
		build.Dir = h.Dir
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return h
}

func TestTheRealGem(t *testing.T) {
	h := buildGems(t, map[string]string{"download.gem": `s.name = "demo"; s.version = "1.2"`})
	h.Converge("gem.installed", "name", h.Path("download.gem"))
	h.Unchanged("gem.installed", "name", "demo:1.2")
	h.Change("gem.removed", "name", "demo")
	moduletest.Check(t, []moduletest.Case{
		{Function: "gem.install", Args: arg.Of(h.Path("download.gem")), Want: "Successfully installed demo-1.2\n1 gem installed\n"},
		{Function: "gem.list", Args: arg.Of("demo"), Want: "{'demo': ['1.2']}"},
		{Function: "gem.uninstall", Args: arg.Of("demo"), Want: "Successfully uninstalled demo-1.2\n"},
		{Function: "gem.list", Args: arg.Of("demo"), Want: "{}"},
	})
}

func TestAFailedInstallReportsTheDependenciesThatArrived(t *testing.T) {
	h := buildGems(t, map[string]string{
		"part-1.0.gem":  `s.name = "part"; s.version = "1.0"`,
		"whole-1.0.gem": `s.name = "whole"; s.version = "1.0"; s.add_dependency "part"; s.extensions = ["extconf.rb"]`,
	})
	// gem finds local dependencies in its working folder.
	dir := testkit.StandIn(t, "gem-here", `cd "`+h.Dir+`"; exec gem "$@"`)
	got := h.Apply("gem.installed", "name", "whole", "gem_bin", dir+"/gem-here")
	if got.Outcome != state.Failed || got.Changes.String() != "{'part': 'Installed'}" {
		t.Errorf("got %+v", got)
	}
}
