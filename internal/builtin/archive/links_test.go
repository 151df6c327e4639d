package archive

import (
	"os"
	"syscall"
	"testing"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// linked returns a host whose administrator has linked o/p/media to disk.
func linked(t *testing.T) (host *statetest.Host, args []any) {
	host = statetest.New(t)
	host.Write("o/p/", "")
	host.Write("disk/mine", "mine")
	testkit.Check(t, os.Symlink(host.Path("disk"), host.Path("o/p/media")))
	return host, []any{"name", host.Path("o"), "source", "salt://a.tar"}
}

func TestAdministratorsLinkIsFollowed(t *testing.T) {
	for _, listed := range [][]string{nil, {"p/media/"}} {
		host, args := linked(t)
		host.Serve("a.tar", tarOf(t, append(listed, "p/run: 1", "p/media/img/logo: 2", "p/media/same == p/run")...))
		host.Converge(function, args...)
		wantTree(t, host, map[string]string{
			"o": "755 /", "o/p": "755 /", "o/p/run": "750 1", "o/p/media": "-> " + host.Path("disk"),
			"disk": "755 /", "disk/mine": "644 mine", "disk/img": "755 /", "disk/img/logo": "750 2", "disk/same": "750 1",
		})
	}
}

func TestForceDeletesNothingBeyondALinkThatGoes(t *testing.T) {
	host, args := linked(t)
	host.Serve("a.tar", tarOf(t, "p/media/", "p/media/mine/", "p/media/mine/x: 1"))
	host.Converge(function, append(args, "force", true)...)
	host.Want("disk/mine", "mine")
	host.Want("o/p/media/mine/x", "1")
}

func TestArchivesLinkNeverLeadsOut(t *testing.T) {
	for _, name := range []string{"p/out", "p/hard", "p/media/out", "p/via"} {
		host, args := linked(t)
		outside := host.Write("outside/", "")
		testkit.Check(t, os.Symlink("out", host.Path("o/p/via")))
		host.Serve("a.tar", tarOf(t, "p/out -> "+outside, "p/hard == p/out", "p/media/out -> "+outside))
		host.Converge(function, args...)
		host.Serve("a.tar", tarOf(t, name+"/file: 1"))
		host.Fails("links that an archive or another user has made", function, args...)
	}

	// One archive, which reaches its own link by another name.
	host, args := linked(t)
	testkit.Check(t, os.Symlink("media", host.Path("o/p/alias")))
	host.Serve("a.tar", tarOf(t, "p/media/out -> "+host.Write("outside/", ""), "p/alias/out/file: 1"))
	for range 2 {
		if result := host.Apply(function, args...); result.Outcome != state.Failed || host.Tree()["outside/file"] != "" {
			t.Errorf("the archive got out: %s", result.Comment)
		}
	}
}

func TestOwnersAndLinks(t *testing.T) {
	testkit.NeedRoot(t)
	host, args := linked(t)
	host.Serve("a.tar", tarOf(t, "p/media/img/logo: 2"))
	host.Converge(function, append(args, "user", 12)...)
	for name, want := range map[string]uint32{"o/p": 12, "o/p/media": 0, "disk": 0, "disk/mine": 0, "disk/img": 12, "disk/img/logo": 12} {
		var stat syscall.Stat_t
		testkit.Check(t, syscall.Lstat(host.Path(name), &stat))
		if stat.Uid != want {
			t.Errorf("%s belongs to %d", name, stat.Uid)
		}
	}

	// A user's link leads only to that user's own directory.
	host.Serve("a.tar", tarOf(t, "p/media/new: 3"))
	testkit.Check(t, os.Lchown(host.Path("o/p/media"), 12, -1))
	host.Fails("another user", function, args...)
	testkit.Check(t, os.Chown(host.Path("disk"), 12, -1))
	host.Converge(function, args...)
	host.Want("disk/new", "3")
}
