package alternatives

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestParseStatus(t *testing.T) {
	for printed, want := range map[string]Status{
		"vi - manual mode\n  link currently points to /bin/a\n  link vi is /bin/vi\n/bin/a - priority -5\n  slave vi.1: /man/a\n": {Link: "/bin/vi", Priorities: map[string]int{"/bin/a": -5}},
		"vi - status is auto.\n link currently points to /bin/b c\n/bin/b c - family b.x86_64 priority 18\n slave x: /y\n":        {Auto: true, Priorities: map[string]int{"/bin/b c": 18}},
	} {
		if diff := cmp.Diff(want, parseStatus("vi", printed)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestWithTheRealTool(t *testing.T) {
	testkit.NeedProgram(t, "update-alternatives")
	if !testkit.Isolate(t, "/etc/alternatives", "/var/lib/dpkg/alternatives/", "/var/log/") {
		return
	}
	h := statetest.New(t)
	link, low, high := h.Path("link"), h.Write("low", ""), h.Write("high", "")
	using := func(path, mode string) string {
		return "update-alternatives: using " + path + " to provide " + link + " (x-tool) in " + mode + " mode"
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "alternatives.show_current", Args: arg.Of("x-tool"), Want: "False"},
		{Function: "alternatives.install", Args: arg.Of("x-tool", link, low, 1), Want: using(low, "auto")},
		{Function: "alternatives.install", Args: arg.Of("x-tool", link, high, 2), Want: using(high, "auto")},
		{Function: "alternatives.show_link", Args: arg.Of("x-tool"), Want: link},
		{Function: "alternatives.set", Args: arg.Of("x-tool", low), Want: using(low, "manual")},
		{Function: "alternatives.check_installed", Args: arg.Of("x-tool", low), Want: "True"},
		{Function: "alternatives.auto", Args: arg.Of("x-tool"), Want: using(high, "auto")},
		{Function: "alternatives.remove", Args: arg.Of("x-tool", high), Want: using(low, "auto")},
		{Function: "alternatives.check_exists", Args: arg.Of("x-tool", high), Want: "False"},
		{Function: "alternatives.check_exists", Args: arg.Of("x-tool", low), Want: "True"},
		{Function: "alternatives.show_current", Args: arg.Of("x-tool"), Want: low},
		{Function: "alternatives.display", Args: arg.Of("x-tool"), Want: "x-tool - auto mode\n  link best version is " + low + "\n  link currently points to " + low + "\n  link x-tool is " + link + "\n" + low + " - priority 1"},
	})
	h.Converge("alternatives.install", "name", "x-tool", "link", link, "path", high, "priority", 2)
	h.Converge("alternatives.set", "name", "x-tool", "path", low)
	h.Converge("alternatives.auto", "name", "x-tool")
	h.Converge("alternatives.remove", "name", "x-tool", "path", high)
	h.Converge("alternatives.remove", "name", "x-tool", "path", low)
}

func TestALinkThatCannotBeReadIsNotMissing(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	testkit.Check(t, os.Symlink("etc", h.Path("etc")))
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "alternatives.show_current", Args: arg.Of("vi"), WantErr: "symbolic links"},
		{Function: "alternatives.check_installed", Args: arg.Of("vi", "/bin/a"), WantErr: "symbolic links"},
	})
}

func TestAnotherPriorityKeepsTheSlaveLinks(t *testing.T) {
	testkit.NeedProgram(t, "update-alternatives")
	if !testkit.Isolate(t, "/etc/alternatives", "/var/lib/dpkg/alternatives/", "/var/log/") {
		return
	}
	h := statetest.New(t)
	link, one, two := h.Path("link"), h.Write("one", "1"), h.Write("two", "2")
	testkit.Run(t, "update-alternatives", "--install", link, "x-tool", one, "1", "--slave", h.Path("the page"), "x-page", h.Write("page one", "of 1"))
	testkit.Run(t, "update-alternatives", "--install", link, "x-tool", two, "2")
	h.Converge("alternatives.install", "name", "x-tool", "link", link, "path", one, "priority", 3)
	h.Want("link", "1")
	h.Want("the page", "of 1")
	h.Fails("is not moved", "alternatives.install", "name", "x-tool", "link", h.Path("other"), "path", one, "priority", 3)
	testkit.Check(t, os.Symlink(".", h.Path("here")))
	h.Unchanged("alternatives.install", "name", "x-tool", "link", h.Path("here/link"), "path", one, "priority", 3)
}

func TestRedHatsToolDoesNotTellTheSlaveLinks(t *testing.T) {
	const printed = "vi - status is auto.\n/a - priority 1\n follower x: /y\n/b - priority 2\n follower x: (null)\n/c - family c priority 3\n"
	for path, want := range map[string]bool{"/a": false, "/b": true, "/c": false} {
		if options, ok := slaveOptions(printed, path); ok != want || options != nil {
			t.Errorf("%s: got %q, %t", path, options, ok)
		}
	}
}
