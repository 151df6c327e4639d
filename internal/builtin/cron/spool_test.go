package cron

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestTablesAreReadFromTheProgramsOwnFolder(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root may read them")
	}
	host := newHost(t, "echo >>calls; cat var/spool/cron/tabs/$2")
	env := host.Env
	env.Root = host.Dir
	want := func(user, table string, calls int) {
		t.Helper()
		got, err := spoolOf(env).read(t.Context(), env, user)
		testkit.Check(t, err)
		if got != table {
			t.Errorf("the table of %s is %q, want %q", user, got, table)
		}
		host.Want("calls", strings.Repeat("\n", calls))
	}
	host.Write("var/spool/cron/tabs/root", "@daily a\n")
	host.Write("var/spool/cron/tabs/daemon", "@daily b\n")
	host.Write("var/spool/cron/crontabs/daemon", "@daily of another cron\n")
	want("root", "@daily a\n", 1)
	want("daemon", "@daily b\n", 1)
	host.Write("var/spool/cron/tabs/daemon", "@daily c\n")
	want("daemon", "@daily c\n", 1)

	// The program has the word where it may refuse, once it is another, and where two folders fit.
	denied := host.Write("etc/cron.deny", "daemon\n")
	want("daemon", "@daily c\n", 2)
	testkit.Check(t, os.Remove(denied))
	replacement := host.Write("bin/new", host.Read("bin/crontab"))
	testkit.Check(t, os.Chmod(replacement, 0o755))
	testkit.Check(t, os.Rename(replacement, host.Path("bin/crontab")))
	want("daemon", "@daily c\n", 3)
	env.Memo = new(memo.Table)
	host.Write("var/spool/cron/crontabs/root", "@daily a\n")
	want("root", "@daily a\n", 4)
	want("daemon", "@daily c\n", 5)
}
