package temp

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestEachCallMakesAPrivateOne(t *testing.T) {
	for function, mode := range map[string]string{"temp.file": "-rw-------", "temp.dir": "drwx------"} {
		parent := t.TempDir()
		for range 2 {
			path := testkit.Must(module.NewEnv(data.Target{}).Call(t.Context(), function, arg.Of(".x", "a-", parent)))
			if got := testkit.Must(os.Stat(data.Str(path))).Mode().String(); got != mode {
				t.Errorf("%s made %s", function, got)
			}
		}
		if made := testkit.Must(filepath.Glob(parent + "/a-*.x")); len(made) != 2 {
			t.Errorf("%s made %q", function, made)
		}
	}
}
