package cp

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	host := statetest.New(t)
	if err := os.Chmod(host.Serve("web/files/run", "a\r\n"), 0o750|fs.ModeSetuid); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("run", filepath.Dir(host.Serve("web/init.sls", ""))+"/files/start"); err != nil {
		t.Fatal(err)
	}
	host.Serve("db.sls", "")
	for _, test := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"cp.list_states", arg.Of(), "['db', 'web']"},
		{"cp.list_master", arg.Of("base", "web/f"), "['web/files/run', 'web/files/start']"},
		{"cp.envs", arg.Of(), "['base']"},
		{"cp.list_master_symlinks", arg.Of(), "{'web/files/start': 'run'}"},
		{"cp.hash_file", arg.Of("salt://db.sls"), "{'hash_type': 'sha256', 'hsum': 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'}"},
		{"cp.list_master_dirs", arg.Of(), "['web', 'web/files']"},
		{"cp.get_file_str", arg.Of("salt://web/files/run"), `'a\n'`},
		{"cp.get_file_str", arg.Of("salt://absent"), "False"},
		{"cp.hash_file", arg.Of("salt://absent"), "''"},
		{"cp.stat_file", arg.Of("salt://web/files/run"), "'4750'"},
		{"cp.stat_file", arg.Of("salt://web/files/run", nil, false), "35304"},
		{"cp.stat_file", arg.Of("salt://web"), "None"},
	} {
		if got, err := host.Env.Call(t.Context(), test.function, test.args); data.Repr(got) != test.want || err != nil {
			t.Errorf("%s %v: got %v, %v; want %s", test.function, test.args, data.Repr(got), err, test.want)
		}
	}
}
