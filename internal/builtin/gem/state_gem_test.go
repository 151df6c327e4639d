package gem

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// standIn has a gem while a file of its name exists. Like gem, it succeeds in not removing a default one.
const standIn = `cd "$HOST"; for last; do :; done
case $1 in
list) [ ! -e broken ] || exit 1; [ -e "$last" ] || { echo false; exit 1; }; echo true ;;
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
