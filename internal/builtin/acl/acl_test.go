package acl

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// wantNamed checks the entries of a path that name a user or group.
func wantNamed(t *testing.T, path, want string) {
	t.Helper()
	var named []string
	for line := range strings.FieldsSeq(testkit.Run(t, "getfacl", "--absolute-names", "--omit-header", path)) {
		if !strings.Contains(line, "::") {
			named = append(named, line)
		}
	}
	if got := strings.Join(named, " "); got != want {
		t.Errorf("%s has %q, want %q", path, got, want)
	}
}

func TestStates(t *testing.T) {
	testkit.NeedProgram(t, "setfacl")
	h := statetest.New(t)
	file, sub, dir := h.Write("d/sub\\ é\n/file", ""), h.Path("d/sub\\ é\n"), h.Path("d")
	daemon := []any{"name", file, "acl_type", "user", "acl_name", "daemon"}
	h.Converge("acl.present", append(daemon, "perms", "r")...)
	got := h.Converge("acl.present", append(daemon, "perms", "rw")...).Changes.String()
	if got != "{'new': {'acl_name': 'daemon', 'acl_type': 'user', 'perms': 'rw'}, 'old': {'acl_name': 'daemon', 'acl_type': 'user', 'perms': 'r--'}}" {
		t.Errorf("the changes are %s", got)
	}
	h.Unchanged("acl.present", "name", file, "acl_type", "u", "acl_name", 1, "perms", 6)
	testkit.Check(t, os.Chmod(file, 0o600)) // which empties the mask
	h.Converge("acl.present", append(daemon, "perms", "rw")...)
	h.Converge("acl.list_present", "name", file, "acl_type", "group", "acl_names", []string{"bin", "sys"}, "perms", "r", "force", true)
	wantNamed(t, file, "group:bin:r-- group:sys:r--")
	h.Converge("acl.list_absent", "name", file, "acl_type", "group", "acl_names", []string{"bin", "sys", "no-such-group"})

	for _, kind := range []string{"user", "default:user"} {
		h.Converge("acl.present", "name", dir, "acl_type", kind, "acl_name", "daemon", "perms", "rX", "recurse", true)
	}
	wantNamed(t, sub, "user:daemon:r-x default:user:daemon:r-x")
	wantNamed(t, file, "user:daemon:r--")
	h.Converge("acl.absent", "name", dir, "acl_type", "d:user", "acl_name", "daemon")
	h.Converge("acl.absent", "name", dir, "acl_type", "d:user", "acl_name", "daemon", "recurse", true)
	wantNamed(t, sub, "user:daemon:r-x")
	h.Converge("acl.present", "name", file, "acl_type", "other", "perms", "r")

	h.Fails("only folders", "acl.present", "name", file, "acl_type", "d:user", "acl_name", "daemon")
	h.Fails("cannot be the name", "acl.present", "name", file, "acl_type", "user", "acl_name", "bin:rwx,u:sys")
	h.Fails("perms must be", "acl.present", append(daemon, "perms", "r,o::rwx")...)
	h.Fails("must be user, group", "acl.present", "name", file, "acl_type", "users")
	for _, missing := range [][]any{{"name", file, "acl_name", "no-such-user"}, {"name", h.Path("none"), "acl_name", "daemon"}} {
		missing = append(missing, "acl_type", "user")
		h.Env.EarlierPending = false
		h.Fails("no", "acl.present", missing...)
		h.Env.EarlierPending = true
		if got := h.Predict("acl.present", missing...); got.Outcome != state.Pending {
			t.Errorf("an earlier state may create it: %+v", got)
		}
	}
}

func TestFunctions(t *testing.T) {
	testkit.NeedProgram(t, "setfacl")
	h := statetest.New(t)
	dir := h.Write("d/", "")
	moduletest.Check(t, []moduletest.Case{
		{Function: "acl.modfacl", Args: arg.Of("user", "bin", "rw", dir), Want: "True"},
		{Function: "acl.modfacl", Args: arg.Of("d:group", "sys", "x", dir), Want: "True"},
		{Function: "acl.delfacl", Args: arg.Of("user", "bin", dir), Want: "True"},
		{Function: "acl.modfacl", Args: arg.Of("user", "bin", "rw"), WantErr: "at least one path"},
	})
	wantNamed(t, dir, "default:group:sys:--x")
	got := testkit.Must(h.Env.Call(t.Context(), "acl.getfacl", arg.Of(dir))).(*data.Map).Map(dir).Map("defaults").Text("group")
	if !strings.HasSuffix(got, "{'sys': {'permissions': {'read': False, 'write': False, 'execute': True}, 'octal': 1}}]") {
		t.Errorf("the default groups are %s", got)
	}
	moduletest.Check(t, []moduletest.Case{{Function: "acl.wipefacls", Args: arg.Of(dir), Want: "True"}})
	wantNamed(t, dir, "")
}
