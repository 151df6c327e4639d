package unpack

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/test/testkit"
)

type noLinks struct{}

func (noLinks) Add(_, _ string) error         { return nil }
func (noLinks) Has(_, _ string) (bool, error) { return false, nil }

func TestOptionsDoWhatTarDoes(t *testing.T) {
	testkit.NeedProgram(t, "tar")
	dir := t.TempDir()
	sh := func(dir, script string) (string, error) {
		return shell.Command{Argv: []string{"sh", "-ec", script}, Dir: dir}.Output(t.Context())
	}
	if version, _ := sh(dir, "tar --version"); !strings.Contains(version, "GNU") {
		t.Skip("this tar is not GNU's")
	}
	testkit.Must(sh(dir, `mkdir -p p-2.1/doc p-2.1/lib/probe; cd p-2.1; for f in probe doc/NOTES doc/a+b.md lib/probe/x; do echo $f >$f; done
		ln -s probe alias; ln doc/NOTES doc/SAME; cd ..; tar --sort=name -cf all.tar p-2.1`))
	archive := testkit.Must(os.Open(dir + "/all.tar"))
	defer archive.Close()
	extract := func(text, into string) error {
		options, err := ParseOptions(text, Tar)
		if err != nil {
			return err
		}
		members, err := options.Layout(testkit.Must(List(archive, Tar)))
		if err != nil {
			return err
		}
		target := testkit.Must(Survey(into, members, noLinks{}))
		defer target.Close()
		_, err = Extract(t.Context(), archive, Tar, target, options)
		return err
	}
	for _, text := range []string{
		"--strip-components=1 --wildcards '*/probe'", "--wildcards --no-wildcards-match-slash '*/probe'", "-m p-2.1/doc/ p-2.1/probe",
		"--no-anchored probe", "-m '*/probe'", "-m p-2.1/pro", "-m p-2.1/probe missing", "--exclude='*.md' p-2.1/doc", "-m -- p-2.1/lib",
		"--anchored --exclude=doc", "--no-wildcards --exclude='*.md'", "--exclude=probe p-2.1/probe",
		`--transform 's/^p-[0-9.]*/app/'`, `--transform=s,probe,tool,`, `--xform=s,probe,tool,S`, `--transform 's,^p-2.1/,app/,'`,
		`--transform 's/.*\///' --wildcards '*.md'`, `--transform 's/\(p\)-\([0-9]\+\)/\2$&/;s/a+b/c/'`, `--transform 's/^[^/]+(.*)/new\1/x'`,
		`--transform 's/O/0/gi'`, `--transform 's/p/P/2'`, `--transform 'flags=r;s/probe/tool/'`, `--transform 's,^,/opt/,S'`,
		`--transform 's,^,a/b/,S' --strip-components=1 p-2.1/doc`, `--transform 's/p-2.1//'`, `--transform 's/a/b'`,
	} {
		theirs, ours := t.TempDir(), t.TempDir()
		_, tarErr := sh(theirs, "tar -xf "+archive.Name()+" "+text)
		if err := extract(text, ours); (err == nil) != (tarErr == nil) {
			t.Errorf("%s: the error is %v, and tar's %v", text, err, tarErr)
		} else if err == nil {
			const list = `find . -printf '%p %y %l %n\n' | sort`
			if diff := cmp.Diff(testkit.Must(sh(theirs, list)), testkit.Must(sh(ours, list))); diff != "" {
				t.Errorf("%s (-tar +xssh):\n%s", text, diff)
			}
		}
	}
	testkit.WantError(t, extract("--transform=s,^,../,", t.TempDir()), "leads out")
	testkit.WantError(t, extract("--transform=s,.*/alias,l,S;s,.*/NOTES,l/x,S", t.TempDir()), "beyond its symbolic link")
}
