package cp

import (
	"io/fs"
	"os"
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
	host.Serve("web/init.sls", "")
	host.Serve("db.sls", "")
	for _, test := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"list_states", arg.Of(), "['db', 'web']"},
		{"list_master", arg.Of("base", "web/f"), "['web/files/run']"},
		{"list_master_dirs", arg.Of(), "['web', 'web/files']"},
		{"get_file_str", arg.Of("salt://web/files/run"), `'a\n'`},
		{"get_file_str", arg.Of("salt://absent"), "False"},
		{"hash_file", arg.Of("salt://absent"), "''"},
		{"stat_file", arg.Of("salt://web/files/run"), "'4750'"},
		{"stat_file", arg.Of("salt://web/files/run", nil, false), "35304"},
		{"stat_file", arg.Of("salt://web"), "None"},
	} {
		if got, err := host.Env.Call(t.Context(), "cp."+test.function, test.args); data.Repr(got) != test.want || err != nil {
			t.Errorf("%s %v: got %v, %v; want %s", test.function, test.args, data.Repr(got), err, test.want)
		}
	}
}
