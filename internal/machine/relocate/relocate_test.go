package relocate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestOnlyWhatLiesInTheWorkTreeIsMoved(t *testing.T) {
	dir := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	move := Move{WorkTree: dir + "/my tree", Copy: dir + "/copy"}
	testkit.Check(t, os.MkdirAll(move.WorkTree+"/salt", 0o755))
	testkit.Check(t, os.Symlink("my tree/salt", dir+"/srv"))
	testkit.Check(t, os.Symlink("salt", move.WorkTree+"/link"))
	t.Chdir(move.WorkTree)
	for _, test := range []struct {
		change   func(string) string
		in, want string
	}{
		{move.Path, "salt/*", "@/copy/salt/*"},
		{move.Path, "@/srv/gone", "@/copy/salt/gone"},
		{move.Path, "link/a", "@/copy/link/a"},
		{move.Path, "../my tree2", "../my tree2"},
		{move.Path, "@/copy/a", "@/copy/a"},
		{move.Text, "cat '@/my tree/a' --in=@/srv/ /etc/motd salt", "cat '@/copy/a' --in=@/copy/salt/ /etc/motd salt"},
		{move.Restore, "@/copy/a:1", "@/my tree/a:1"},
		{Move{}.Path, "salt", "salt"},
	} {
		if got := test.change(strings.ReplaceAll(test.in, "@", dir)); got != strings.ReplaceAll(test.want, "@", dir) {
			t.Errorf("%s became %s, not %s", test.in, got, test.want)
		}
	}
}
