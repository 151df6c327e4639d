package user

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// newHost returns a host whose accounts are a copy of this machine's, or nil in the run that only waits for that one.
func newHost(t *testing.T) *statetest.Host {
	testkit.NeedProgram(t, "usermod")
	if !testkit.Isolate(t, "/etc", "/home/", "/var/log/", "/var/mail/", "/run/") {
		return nil
	}
	return statetest.New(t)
}

func TestFunctions(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	testkit.Write(t, "/etc/passwd", "root:x:0:0::/root:/bin/sh\n", 0o644)
	testkit.Write(t, "/etc/group", "root:x:0:\n", 0o644)
	testkit.Write(t, "/etc/shadow", "root:*:1::::::\n", 0o600)
	testkit.Write(t, "/etc/gshadow", "root:*::\n", 0o600)
	const anna = "{'gid': 3000000001, 'groups': ['crew', 'deck'], 'home': '/home/a/b', 'name': 'anna', 'passwd': 'x', 'shell': '/bin/false', 'uid': 3000000000, " +
		"'fullname': 'Anna A', 'roomnumber': '7', 'workphone': '11', 'homephone': '12', 'other': 'x,y'}"
	const root = "{'gid': 0, 'groups': ['root'], 'home': '/root', 'name': 'root', 'passwd': 'x', 'shell': '/bin/sh', 'uid': 0, " +
		"'fullname': '', 'roomnumber': '', 'workphone': '', 'homephone': '', 'other': ''}"
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "group.add", Args: arg.Of("crew", 4000), Want: "True"},
		{Function: "group.add", Args: arg.Of("deck", 4001), Want: "True"},
		{Function: "group.add", Args: arg.Of("crew"), Want: "False"},
		{Function: "user.delete", Args: arg.Of("nobody-here"), Want: "False"},
		{Function: "shadow.lock_password", Args: arg.Of("nobody-here"), Want: "False"},
		{Function: "group.add", Args: arg.Of("minus", -1), WantErr: "whole number"},
		{Function: "user.add", Args: arg.List{Positional: arg.Of("ana", 5000, "deck").Positional, Keywords: data.NewMap("nologinit", true)}, Want: "True"},
		{Function: "user.add", Args: arg.Of("bo", 5001, "deck", "deck"), Want: "True"},
		{Function: "group.adduser", Args: arg.Of("crew", "ana"), Want: "True"},
		{Function: "group.adduser", Args: arg.Of("crew", "bo"), Want: "True"},
		{Function: "group.deluser", Args: arg.Of("crew", "ana"), Want: "True"},
		{Function: "group.info", Args: arg.Of("crew"), Want: "{'name': 'crew', 'passwd': 'x', 'gid': 4000, 'members': ['bo']}"},
		{Function: "group.members", Args: arg.Of("crew", "ana"), Want: "True"},
		{Function: "user.list_groups", Args: arg.Of("bo"), Want: "['deck']"},
		{Function: "user.delete", Args: arg.Of("bo", true), Want: "True"},
		{Function: "user.info", Args: arg.Of("bo"), Want: "{}"},
		{Function: "group.chgid", Args: arg.Of("crew", int64(3000000001)), Want: "True"},
		{Function: "user.chgid", Args: arg.Of("ana", "3000000001"), Want: "True"},
		{Function: "user.primary_group", Args: arg.Of("ana"), Want: "crew"},
		{Function: "user.chgroups", Args: arg.Of("ana", "deck", true), Want: "True"},
		{Function: "user.chuid", Args: arg.Of("ana", int64(3000000000)), Want: "True"},
		{Function: "user.chshell", Args: arg.Of("ana", "/bin/false"), Want: "True"},
		{Function: "user.chhome", Args: arg.Of("ana", "/home/a/b", true), Want: "True"},
		{Function: "user.chfullname", Args: arg.Of("ana", "Anna A"), Want: "True"},
		{Function: "user.chroomnumber", Args: arg.Of("ana", 7), Want: "True"},
		{Function: "user.chworkphone", Args: arg.Of("ana", 11), Want: "True"},
		{Function: "user.chhomephone", Args: arg.Of("ana", 12), Want: "True"},
		{Function: "user.chother", Args: arg.Of("ana", "x,y"), Want: "True"},
		{Function: "user.chfullname", Args: arg.Of("ana", "a\nb"), WantErr: "line break"},
		{Function: "user.rename", Args: arg.Of("ana", "anna"), Want: "True"},
		{Function: "user.info", Args: arg.Of("anna"), Want: anna},
		{Function: "user.getent", Want: "[" + root + ", " + anna + "]"},
		{Function: "user.list_users", Want: "['anna', 'root']"},
		{Function: "group.delete", Args: arg.Of("deck"), Want: "True"},
		{Function: "group.getent", Want: "[{'name': 'root', 'passwd': 'x', 'gid': 0, 'members': []}, {'name': 'crew', 'passwd': 'x', 'gid': 3000000001, 'members': ['anna']}]"},
		{Function: "shadow.list_users", Want: "['anna', 'root']"},
		{Function: "shadow.default_hash", Want: "!"},
		{Function: "shadow.gen_password", Args: arg.Of("secret", "salt", "sha256"), Want: testkit.Run(t, testkit.NeedProgram(t, "openssl"), "passwd", "-5", "-salt", "salt", "secret")},
		{Function: "shadow.set_password", Args: arg.Of("anna", "$6$a$b"), Want: "True"},
		{Function: "shadow.lock_password", Args: arg.Of("anna"), Want: "True"},
		{Function: "shadow.set_date", Args: arg.Of("anna", "1970-01-11"), Want: "True"},
		{Function: "shadow.set_mindays", Args: arg.Of("anna", 1), Want: "True"},
		{Function: "shadow.set_maxdays", Args: arg.Of("anna", 90), Want: "True"},
		{Function: "shadow.set_warndays", Args: arg.Of("anna", 5), Want: "True"},
		{Function: "shadow.set_inactdays", Args: arg.Of("anna", 3), Want: "True"},
		{Function: "shadow.set_expire", Args: arg.Of("anna", 30000), Want: "True"},
		{Function: "shadow.info", Args: arg.Of("anna"), Want: "{'name': 'anna', 'passwd': '!$6$a$b', 'lstchg': 10, 'min': 1, 'max': 90, 'warn': 5, 'inact': 3, 'expire': 30000}"},
		{Function: "shadow.unlock_password", Args: arg.Of("anna"), Want: "True"},
	})
	testkit.WantOutput(t, "grep ^anna /etc/shadow; stat -c %u:%g /home/a/b; ls /home", "anna:$6$a$b:10:1:90:5:3:30000:\n3000000000:3000000001\na")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "shadow.del_password", Args: arg.Of("anna"), Want: "True"},
	})
	testkit.WantOutput(t, "grep ^anna /etc/shadow | cut -d: -f1,2", "anna:")

	// Root can read any file, but not a folder in its place.
	testkit.Run(t, "sh", "-c", "rm /etc/group && mkdir /etc/group")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "group.getent", WantErr: "/etc/group"},
		{Function: "user.getent", WantErr: "/etc/group"},
		{Function: "user.info", Args: arg.Of("anna"), WantErr: "/etc/group"},
		{Function: "user.list_groups", Args: arg.Of("anna"), WantErr: "/etc/group"},
		{Function: "user.chgroups", Args: arg.Of("anna", "crew", true), WantErr: "/etc/group"},
	})
	h.Fails("/etc/group", "user.present", "name", "anna", "groups", []string{})
	testkit.Run(t, "sh", "-c", "rm /etc/passwd && mkdir /etc/passwd")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "user.list_users", WantErr: "/etc/passwd"},
	})
}

func TestStatesPassTheSecondLook(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.Converge("group.present", "name", "x-crew", "gid", int64(3000000001))
	h.Converge("user.present", "name", "x-ana", "uid", int64(3000000000), "groups", []string{"x-crew"}, "optional_groups", []string{"x-ana", "x-none"},
		"password", "secret", "hash_password", true, "password_lock", true, "mindays", 0, "expire", "2099-01-01", "fullname", "Ana", "nologinit", true)
	h.Converge("user.present", "name", "x-svc", "system", true, "home", "/dev/null", "gid", "x-crew", "groups", "x-crew", "empty_password", true)
	h.Converge("user.present", "name", "x-ana", "groups", []string{}, "password_lock", false, "shell", nil)
	h.Converge("group.present", "name", "x-crew", "addusers", "x-ana")
	h.Fails("the uid is 3000000000, not 7", "user.present", "name", "x-ana", "uid", 7)
	h.Converge("user.absent", "name", "x-ana", "purge", true)
	h.Converge("user.absent", "name", "x-svc")
	h.Converge("group.absent", "name", "x-crew")
	testkit.WantOutput(t, "ls /home; ! grep ^x- /etc/passwd /etc/group", "")
}

func TestAHomeThatCannotMoveStaysTheHome(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	testkit.Run(t, "sh", "-c", `useradd -m x-ana; head -c 100000 /dev/zero >/home/x-ana/big; mkdir /home/taken /home/small; mount -t tmpfs -o size=8k small /home/small`)
	const whereIsIt = "cd ~x-ana && pwd && ls big"
	for range 2 {
		h.Fails("already exists", "user.present", "name", "x-ana", "home", "/home/taken", "persist_home", true)
		h.Fails("inside it", "user.present", "name", "x-ana", "home", "/home/x-ana/in", "persist_home", true)
	}
	for _, changes := range []string{"{'shell': '/bin/false'}", "{}"} {
		got := h.Apply("user.present", "name", "x-ana", "home", "/home/small/ana", "persist_home", true, "shell", "/bin/false")
		if got.Outcome != state.Failed || got.Changes.String() != changes {
			t.Errorf("a move to a full disk gave %+v, want a failure with %s", got, changes)
		}
		testkit.WantOutput(t, whereIsIt, "/home/x-ana\nbig")
	}
	h.Converge("user.present", "name", "x-ana", "home", "/home/not/yet/ana", "persist_home", true)
	testkit.WantOutput(t, whereIsIt+"; stat -c %U:%a ..", "/home/not/yet/ana\nbig\nroot:755")
}

func TestAPurgeIsNotDoneWhileTheHomeIsThere(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	testkit.Run(t, "sh", "-c", `useradd -m x-ana; mkdir /home/x-ana/held; mount -t tmpfs held /home/x-ana/held; useradd -m x-bo; chown root /home/x-bo`)
	for _, name := range []string{"x-ana", "x-bo", "x-ana", "x-bo"} {
		if got := h.Apply("user.absent", "name", name, "purge", true); got.Outcome != state.Failed || !strings.Contains(got.Comment, "/home/"+name) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	testkit.Run(t, "umount", "/home/x-ana/held")
	h.Converge("user.absent", "name", "x-ana", "purge", true)
	h.Unchanged("user.absent", "name", "x-bo")
	testkit.WantOutput(t, "ls /home; rm -r /home/x-bo; ! grep ^x- /etc/passwd", "x-bo")
	h.Unchanged("user.absent", "name", "x-bo", "purge", true)
}

func TestAMoveThatWasCutShort(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	testkit.Run(t, "sh", "-c", "useradd -m x-ana; touch /home/x-ana/file")
	// It writes the entry as the real one does, and then neither it nor the undoing gets any further.
	cut := h.Write("cut", "")
	real := testkit.NeedProgram(t, "usermod")
	testkit.StandIn(t, "usermod", `[ -e `+cut+` ] || exec `+real+` "$@"; [ "$3" != -m ] || `+real+` "$1" "$2" "$4"; kill -9 $$`)
	args := []any{"name", "x-ana", "home", "/home/new", "persist_home", true}
	h.Apply("user.present", args...)
	testkit.WantOutput(t, "rm "+cut+"; mkdir /home/new; echo ~x-ana", "/home/new")
	h.Fails("cut short", "user.present", args...)
	testkit.Run(t, "rmdir", "/home/new")
	h.Converge("user.present", args...)
	testkit.WantOutput(t, "ls /home ~x-ana", "/home:\nnew\n\n/home/new:\nfile")
}

func TestChageWithoutMindays(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	// The real chage, less the option that shadow 4.20 dropped.
	real := testkit.NeedProgram(t, "chage")
	testkit.StandIn(t, "chage", `case " $* " in *" -m "*) `+real+` --help | grep -v mindays >&2; exit 2 ;; esac; exec `+real+` "$@"`)
	h.Converge("user.present", "name", "x-ana", "password", "$6$a$b", "mindays", 2, "maxdays", 90, "warndays", 14)
	testkit.WantOutput(t, "grep ^x-ana /etc/shadow | cut -d: -f2,4-6; stat -c %G:%a /etc/shadow", "$6$a$b:2:90:14\n"+testkit.Run(t, "stat", "-c", "%G:%a", "/etc/gshadow"))
}

func TestParallelMembersAreAllKept(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	testkit.Run(t, "sh", "-c", "groupadd x-crew; for i in 0 1 2 3; do useradd x-$i; done")
	ctx := hostfs.WithLocking(t.Context())
	var adding sync.WaitGroup
	for i := range 4 {
		adding.Go(func() {
			if got := state.CarryOut(ctx, h.Env, GroupPresent{Name: "x-crew", AddUsers: Names{fmt.Sprint("x-", i)}}); got.Outcome != state.Succeeded {
				t.Error(got.Comment)
			}
		})
	}
	adding.Wait()
	testkit.WantOutput(t, "grep ^x-crew /etc/group | cut -d: -f4 | tr , '\\n' | sort | xargs", "x-0 x-1 x-2 x-3")
}
