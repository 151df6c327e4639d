package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/test/testkit"
)

var quiet = Host{Log: slog.New(slog.DiscardHandler)}

func TestWaitsForALockButNotForARefusal(t *testing.T) {
	for stderr, wantTries := range map[string]int{
		"E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (apt-get)": 3,
		"dpkg: error: dpkg frontend lock was locked by another process with pid 7":             3,
		"System management is locked by the application with pid 7 (zypper).":                  3,
		"ERROR: Unable to lock database: Permission denied":                                    1,
		"E: Unable to locate package nosuch":                                                   1,
	} {
		tries := 0
		s := system{Host: quiet, start: func(shell.Command, context.Context) (string, error) {
			if tries++; tries == 3 {
				return "", nil
			}
			return "", &shell.ExitError{Result: shell.Result{Code: 100, Stderr: stderr}}
		}}
		if err := s.run(t.Context(), command("tool")); tries != wantTries || (err == nil) != (wantTries == 3) {
			t.Errorf("%q: %d tries and %v, want %d tries", stderr, tries, err, wantTries)
		}
	}
}

// lockedOut returns a system whose tool finds the lock taken on its first tries.
func lockedOut(host Host, times int) (s system, tries *int) {
	tries = new(int)
	return system{Host: host, pause: time.Millisecond, start: func(shell.Command, context.Context) (string, error) {
		if *tries++; *tries > times {
			return "", nil
		}
		return "", &shell.ExitError{Result: shell.Result{Code: 1, Stderr: "error: failed to init transaction (unable to lock database)"}}
	}}, tries
}

func TestAStoppedRunGivesUpTheWaitForALock(t *testing.T) {
	var log strings.Builder
	stopped := make(chan struct{})
	close(stopped)
	host := Host{Log: slog.New(slog.NewTextHandler(&log, nil)), Stopping: func(context.Context) <-chan struct{} { return stopped }}
	s, tries := lockedOut(host, 3)
	s.pause = time.Hour
	testkit.WantError(t, s.run(t.Context(), command("tool")), "the run was stopped", "unable to lock")
	if *tries != 1 || !strings.Contains(log.String(), "waiting for another process") {
		t.Errorf("tried %d times and logged %q", *tries, &log)
	}
	s, _ = lockedOut(host, 3)
	testkit.Check(t, s.run(Insist(t.Context()), command("tool")))
}

func TestPacmanWaitsOnlyForALockThatIsHeld(t *testing.T) {
	host := quiet
	host.Root = t.TempDir()
	path := host.Root + "/var/lib/pacman/db.lck"
	testkit.Write(t, path, "", 0o600)
	holder := testkit.Must(os.Open(path))
	s, _ := lockedOut(host, 2)
	testkit.Check(t, pacman{s}.Upgrade(t.Context(), Options{}))
	testkit.Check(t, holder.Close())
	s, _ = lockedOut(host, 2)
	testkit.WantError(t, pacman{s}.Upgrade(t.Context(), Options{}), "no process holds /var/lib/pacman/db.lck")
}

func TestRelatedArchitecturesAreTheHostsOwn(t *testing.T) {
	for _, test := range [][3]string{
		{"x86_64", "a.x86_64_v2", "a"}, {"x86_64_v2", "a.x86_64", "a"}, {"armv7l", "a.armv7hl", "a"}, {"i686", "a.i586", "a"},
		{"x86_64", "a.i686", "a.i686"}, {"aarch64", "a.armv7hl", "a.armv7hl"}, {"x86_64", "python3.11", "python3.11"},
	} {
		if got := (rpm{system{Host: Host{Arch: test[0]}}}).Normalize(test[1]); got != test[2] {
			t.Errorf("on %s, %s is called %s, want %s", test[0], test[1], got, test[2])
		}
	}
}

func TestDpkgStatus(t *testing.T) {
	var status string
	for _, entry := range [][3]string{
		{"native", "amd64", "install ok installed"}, {"native", "i386", "hold ok installed"}, {"waiting", "all", "install ok triggers-pending"},
		{"gone", "amd64", "deinstall ok config-files"}, {"stuck", "amd64", "install reinstreq half-installed"}, {"never", "amd64", "hold ok not-installed"},
	} {
		status += fmt.Sprintf("Package: %s\nArchitecture: %s\nStatus: %s\nVersion: 1\nDescription: x\n Version: 9\n\n", entry[0], entry[1], entry[2])
	}
	files := map[string]string{
		dpkgStatus:             status + "Package: midway\nStatus: install ok installed\nVersion: 1\n",
		dpkgJournal:            "0000\ntmp.i\n",
		dpkgJournal + "/0000":  "Package: midway\nStatus: install ok unpacked\nVersion: 2\n",
		dpkgJournal + "/tmp.i": "Package: waiting\n",
	}
	m := apt{system{Host: Host{Arch: "amd64"}, read: func(path string) (string, error) { return files[path], nil }}}
	db, err := m.Installed(t.Context())
	testkit.Check(t, err)
	held, err := m.Holds(t.Context())
	testkit.Check(t, err)
	got := fmt.Sprint(db.Versions, db.Leftovers, db.Unfinished, held)
	if want := "map[native:[1] native:i386:[1] waiting:[1]] map[gone:[1]] map[midway:true stuck:true] [native:i386 never]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFailedQueryIsNoAnswer(t *testing.T) {
	broken := system{
		start: func(shell.Command, context.Context) (string, error) {
			return "", &shell.ExitError{Result: shell.Result{Code: 1, Stderr: "error: the database is damaged"}}
		},
		read: func(string) (string, error) { return "", fs.ErrPermission },
	}
	for _, m := range []Manager{apt{broken}, dnf{rpm: rpm{broken}}, dnf{rpm: rpm{broken}, five: true}, zypper{rpm{broken}}, apk{broken}, pacman{broken}} {
		_, installed := m.Installed(t.Context())
		_, candidates := m.Candidates(t.Context(), []string{"alpha"}, Options{})
		_, versions := m.Versions(t.Context(), []string{"alpha"}, Options{})
		_, upgrades := m.Upgrades(t.Context(), Options{})
		if installed == nil || candidates == nil || versions == nil || upgrades == nil {
			t.Errorf("%T: got the errors %v, %v, %v and %v", m, installed, candidates, versions, upgrades)
		}
	}
}

func TestYumWrapsLongRows(t *testing.T) {
	out := "Available Packages\npython3-a-very-long-name.noarch\n      2:1.0-1.el7     base\nglibc.i686  2.17-1  base\nglibc.src 2.17-2 src\n" +
		"Obsoleting Packages\nnew.x86_64  1-1  base\n"
	got := rpm{system{Host: Host{Arch: "x86_64"}}}.versionsIn(parseList(out))
	if diff := cmp.Diff(map[string][]string{"python3-a-very-long-name": {"2:1.0-1.el7"}, "glibc.i686": {"2.17-1"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAptInstallHasTheOptionsOfACommand(t *testing.T) {
	testkit.StandIn(t, "apt-get", `case $PATH in /first:*) exit 7 ;; esac; exec sleep 60`)
	m := testkit.Must(For("Debian", quiet))
	install := func(with AptInstall) error {
		return m.Install(t.Context(), []Target{{Name: "a"}}, Options{AptInstall: with})
	}
	if err := install(AptInstall{Timeout: 0.05}); !errors.Is(err, shell.ErrTimeout) {
		t.Errorf("with a timeout: %v", err)
	}
	if err := install(AptInstall{PrependPath: "/first"}); !strings.Contains(fmt.Sprint(err), "7") {
		t.Errorf("with a path: %v", err)
	}
	testkit.Check(t, install(AptInstall{PrependPath: "/first", SuccessRetcodes: []int{7}}))
}
