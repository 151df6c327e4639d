package pkgmgr

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/test/testkit"
)

var record = flag.Bool("record", false, "run the real tools and rewrite the transcripts; only for a throwaway host that has the test's packages")

// transcript plays or records the commands that a manager runs and the files that it reads.
// An entry is "$ COMMAND", what it printed, and if it failed "? STATUS STDERR".
type transcript struct {
	t       *testing.T
	entries []string
}

func (tr *transcript) next(request string, real func() (string, error)) (string, error) {
	if *record {
		out, err := real()
		entry := request + "\n" + out
		if exit, failed := errors.AsType[*shell.ExitError](err); failed {
			entry = fmt.Sprintf("%s\n%s\n? %d %s", request, exit.Stdout, exit.Code, exit.Stderr)
		}
		tr.entries = append(tr.entries, strings.TrimRight(strings.ReplaceAll(entry, "\r", ""), "\n"))
		return out, err
	}
	if len(tr.entries) == 0 {
		tr.t.Fatalf("the transcript ends before %q", request)
	}
	expected, out, _ := strings.Cut(tr.entries[0]+"\n", "\n")
	if tr.entries = tr.entries[1:]; request != expected {
		tr.t.Fatalf("ran  %s\nwant %s", request, expected)
	}
	exit := new(shell.ExitError)
	if exit.Stdout, exit.Stderr, _ = strings.Cut(out, "\n? "); exit.Stderr == "" {
		return out, nil
	}
	_, err := fmt.Sscan(exit.Stderr, &exit.Code)
	return "", errors.Join(err, exit)
}

func (tr *transcript) system() system {
	// A real host's other packages would drown the transcript.
	ours := func(text, separator string) string {
		return strings.Join(slices.DeleteFunc(strings.Split(text, separator), func(part string) bool {
			return strings.HasPrefix(part, "Package: ") && !strings.Contains(part, "-virtual")
		}), separator)
	}
	return system{
		arch: "x86_64",
		start: func(c shell.Command, ctx context.Context) (string, error) {
			return tr.next(strings.Join(c.Argv, " "), func() (string, error) { return c.Output(ctx) })
		},
		read: func(path string) (string, error) {
			return tr.next("read "+path, func() (string, error) {
				text, err := readPath(path)
				return ours(text, "\n\n"), err
			})
		},
	}
}

// TestManagers takes every manager through the life of two packages. The repository
// has alpha 2.0 and beta-tools 1.0, and a file has alpha 1.0, which provides alpha-virtual.
func TestManagers(t *testing.T) {
	for _, test := range []struct{ name, family, release, file string }{
		{"apt", "Debian", "-1", "/srv/deb/alpha_1.0-1.deb"},
		{"dnf", "RedHat", "-1", "/srv/rpm/noarch/alpha-1.0-1.noarch.rpm"},
		{"zypper", "Suse", "-1", "/srv/rpm/noarch/alpha-1.0-1.noarch.rpm"},
		{"apk", "Alpine", "-r1", "/srv/apk/alpha-1.0-r1.apk"},
		{"pacman", "Arch", "-1", "/srv/pac/alpha-1.0-1-any.pkg.tar.gz"},
	} {
		t.Run(test.name, func(t *testing.T) {
			tr, path := &transcript{t: t}, "testdata/"+test.name+".txt"
			if text, err := os.ReadFile(path); !*record {
				testkit.Check(t, err)
				tr.entries = strings.Split("\n"+strings.TrimSuffix(string(text), "\n"), "\n$ ")[1:]
			}
			m, err := choose(test.family, tr.system(), true)
			testkit.Check(t, err)
			exercise(t, m, "1.0"+test.release, "2.0"+test.release, test.file)
			if *record {
				testkit.Check(t, os.WriteFile(path, []byte("$ "+strings.Join(tr.entries, "\n$ ")+"\n"), 0o644))
			} else if len(tr.entries) > 0 {
				t.Errorf("never ran %s", tr.entries[0])
			}
		})
	}
}

func exercise(t *testing.T, m Manager, older, newer, file string) {
	_, isZypper := m.(zypper)
	ctx, o := t.Context(), Options{SkipVerify: isZypper}
	check := func(what string, want, got any, err error) {
		t.Helper()
		testkit.Check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
	installed := func(want map[string][]string) *Database {
		t.Helper()
		db, err := m.Installed(ctx)
		check("installed", want, db.Versions, err)
		return db
	}
	_, err := m.Refresh(ctx, o)
	testkit.Check(t, err)
	offers, err := m.Available(ctx, []string{"alpha", "nosuch"}, o)
	check("candidates", []string{newer, newer, ""}, []string{offers["alpha"].Candidate, strings.Join(offers["alpha"].Versions[:1], ""), offers["nosuch"].Candidate}, err)
	offers, err = m.Available(ctx, []string{"nosuch"}, o)
	check("offers of an unknown package", 0, len(offers), err)
	if m.Install(ctx, []Target{{Name: "nosuch"}}, o) == nil {
		t.Error("installing an unknown package succeeded")
	}

	version, err := m.Inspect(ctx, file)
	check("version in the file", older, version, err)
	testkit.Check(t, m.Install(ctx, []Target{{Name: "alpha", Version: older, File: file}}, o))
	testkit.Check(t, m.Install(ctx, []Target{{Name: "beta-tools", Version: older}}, o))
	db := installed(map[string][]string{"alpha": {older}, "beta-tools": {older}})
	check("provides", []bool{true, false}, []bool{db.Provides(ctx, "alpha-virtual"), db.Provides(ctx, "nosuch")}, nil)

	upgrades, err := m.Upgrades(ctx, o)
	check("upgrades", map[string]string{"alpha": newer}, upgrades, err)
	testkit.Check(t, m.Install(ctx, []Target{{Name: "alpha", Move: Raise}}, o))
	testkit.Check(t, m.Install(ctx, []Target{{Name: "beta-tools", Move: Repeat}}, o))
	installed(map[string][]string{"alpha": {newer}, "beta-tools": {older}})
	testkit.Check(t, m.Install(ctx, []Target{{Name: "alpha", Version: older, File: file, Move: Lower}}, o))
	installed(map[string][]string{"alpha": {older}, "beta-tools": {older}})

	if holder, ok := m.(Holder); ok {
		testkit.Check(t, holder.SetHold(ctx, []string{"beta-tools"}, true))
		held, err := holder.Holds(ctx)
		check("holds", []string{"beta-tools"}, held, err)
		testkit.Check(t, holder.SetHold(ctx, held, false))
		held, err = holder.Holds(ctx)
		check("holds after release", 0, len(held), err)
	}
	testkit.Check(t, m.Upgrade(ctx, o))
	testkit.Check(t, m.Remove(ctx, []Target{{Name: "beta-tools"}}, false, o))
	installed(map[string][]string{"alpha": {newer}})
	if isZypper {
		return // It cannot leave the rpm database empty.
	}
	testkit.Check(t, m.Remove(ctx, []Target{{Name: "alpha", Version: newer}}, true, o))
	installed(map[string][]string{})
}

func TestWaitsForALockButNotForARefusal(t *testing.T) {
	for stderr, wantTries := range map[string]int{
		"E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (apt-get)": 3,
		"System management is locked by the application with pid 7 (zypper).":                  3,
		"ERROR: Unable to lock database: Permission denied":                                    1,
		"E: Unable to locate package nosuch":                                                   1,
	} {
		tries := 0
		s := system{start: func(shell.Command, context.Context) (string, error) {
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
	m := apt{system{arch: "amd64", read: func(path string) (string, error) { return files[path], nil }}}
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
	for _, family := range []string{"Debian", "RedHat", "Suse", "Alpine", "Arch"} {
		m, err := choose(family, broken, true)
		testkit.Check(t, err)
		_, installed := m.Installed(t.Context())
		_, available := m.Available(t.Context(), []string{"alpha"}, Options{})
		_, upgrades := m.Upgrades(t.Context(), Options{})
		if installed == nil || available == nil || upgrades == nil {
			t.Errorf("%s: got the errors %v, %v and %v", family, installed, available, upgrades)
		}
	}
}

func TestYumWrapsLongRows(t *testing.T) {
	out := "Available Packages\npython3-a-very-long-name.noarch\n      2:1.0-1.el7     base\nglibc.i686  2.17-1  base\nglibc.src 2.17-2 src\n" +
		"Obsoleting Packages\nnew.x86_64  1-1  base\n"
	got := dnf{rpm: rpm{system{arch: "x86_64"}}}.parseList(out)
	if diff := cmp.Diff(map[string][]string{"python3-a-very-long-name": {"2:1.0-1.el7"}, "glibc.i686": {"2.17-1"}}, got); diff != "" {
		t.Error(diff)
	}
}
