package pkgmgr

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/test/testkit"
)

var record = flag.Bool("record", false, "run the real apk and rewrite its transcript; only for a throwaway host that testdata/apk.sh has prepared")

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
	stdout, failure, failed := strings.Cut(out, "\n? ")
	if !failed {
		return out, nil
	}
	status, stderr, _ := strings.Cut(strings.TrimSpace(failure), " ")
	exit.Stdout, exit.Stderr, exit.Code = stdout, stderr, testkit.Must(strconv.Atoi(status))
	return stdout, exit
}

// play returns a system that must be asked exactly what a transcript has.
func play(t *testing.T, text string) (system, *transcript) {
	tr := &transcript{t: t}
	if !*record {
		tr.entries = strings.Split("\n"+strings.TrimSpace(text), "\n$ ")[1:]
		t.Cleanup(func() {
			if len(tr.entries) > 0 {
				t.Errorf("never ran %s", tr.entries[0])
			}
		})
	}
	return system{
		Host: Host{Arch: "x86_64"},
		start: func(c shell.Command, ctx context.Context) (string, error) {
			return tr.next(strings.Join(c.Argv, " "), func() (string, error) { return c.Output(ctx) })
		},
		read: func(path string) (string, error) {
			return tr.next("read "+path, func() (string, error) { return readPath(path) })
		},
	}, tr
}

func TestApk(t *testing.T) {
	const path, older, newer, file = "testdata/apk.txt", "1.0-r1", "2.0-r1", "/srv/loose/alpha-1.0-r1.apk"
	s, tr := play(t, string(testkit.Must(os.ReadFile(path))))
	m, ctx, o := apk{s}, t.Context(), Options{SkipVerify: true}
	check := func(what string, want, got any, err error) {
		t.Helper()
		testkit.Check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
	installed := func(want string) *Database {
		t.Helper()
		db, err := m.Installed(ctx)
		check("installed", want, fmt.Sprint(db.Versions, db.Tags), err)
		return db
	}
	_, err := m.Refresh(ctx, o)
	testkit.Check(t, err)
	candidates, err := m.Candidates(ctx, []string{"alpha", "beta", "nosuch"}, o)
	check("candidates", map[string]string{"alpha": newer, "beta": older}, candidates, err)
	candidates, err = m.Candidates(ctx, []string{"beta@edge"}, o)
	check("candidates with a tag", map[string]string{"beta": "3.0-r1"}, candidates, err)
	testkit.WantError(t, m.Install(ctx, []Target{{Name: "nosuch"}}, o), "no such package")

	version, err := m.Inspect(ctx, file)
	check("version in the file", older, version, err)
	testkit.Check(t, m.Install(ctx, []Target{{Name: "alpha", Version: older, File: file}}, o))
	testkit.Check(t, m.Install(ctx, []Target{{Name: "alpha", Move: Raise}, {Name: "beta", Version: newer, Tag: "@edge"}}, o))
	db := installed("map[alpha:[2.0-r1] beta:[2.0-r1]] map[beta:@edge]")
	check("provides", [][]string{{"alpha"}, nil}, [][]string{db.Providers(ctx, "alpha-virtual"), db.Providers(ctx, "nosuch")}, nil)
	candidates, err = m.Candidates(ctx, []string{"beta"}, o)
	check("candidates of a package that has a tag", map[string]string{"beta": "3.0-r1"}, candidates, err)

	testkit.Check(t, m.Install(ctx, []Target{{Name: "beta", Tag: "@edge"}, {Name: "alpha", Move: Repeat}}, o))
	upgrades, err := m.Upgrades(ctx, o)
	check("upgrades", map[string]string{"beta": "3.0-r1"}, upgrades, err)
	testkit.Check(t, m.Upgrade(ctx, o))
	testkit.Check(t, m.Remove(ctx, []Target{{Name: "alpha"}}, true, o))
	installed("map[beta:[3.0-r1]] map[beta:@edge]")
	if *record {
		testkit.Check(t, os.WriteFile(path, []byte("$ "+strings.Join(tr.entries, "\n$ ")+"\n"), 0o644))
	}
}

// Written by hand, from what dnf 5.4 was seen to do: for a name that it does not know it exits with 1 and prints nothing.
func TestDnf5(t *testing.T) {
	s, _ := play(t, `
$ dnf -q -y --setopt=disable_excludes=* list mailer

? 1
$ dnf -q -y --setopt=disable_excludes=updates install alpha`)
	m := dnf{rpm: rpm{s}, program: "dnf", five: true}
	if candidates, err := m.Candidates(t.Context(), []string{"mailer"}, Options{DisableExcludes: "all"}); err != nil || len(candidates) > 0 {
		t.Errorf("a virtual name has the candidates %v: %v", candidates, err)
	}
	testkit.Check(t, m.Install(t.Context(), []Target{{Name: "alpha"}}, Options{DisableExcludes: "updates"}))
}

func TestKnowsDnf5ByItsLink(t *testing.T) {
	dir := testkit.StandIn(t, "dnf5", "exit 1")
	testkit.Check(t, os.Symlink("dnf5", dir+"/dnf"))
	if m := testkit.Must(For("RedHat", Host{})); !m.(dnf).five {
		t.Errorf("got %+v", m)
	}
}
