package roots

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// layOut writes files below a new folder. A text that starts with "-> " makes a link.
func layOut(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		full := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(full), 0o755)
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			err = errors.Join(err, os.Symlink(target, full))
		} else {
			err = errors.Join(err, os.WriteFile(full, []byte(text), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustOpen(t *testing.T, roots *data.Map, options Options) *Roots {
	r, err := Open(roots, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestFirstRootWinsAndListingsMerge(t *testing.T) {
	dir := layOut(t, map[string]string{
		"a/app/init.sls": "first", "b/app/init.sls": "second", "b/app/x.sls": "", "b/app/x.swp": "", "b/app/loop": "-> .",
		"envs/qa/only.sls": "qa",
	})
	r := mustOpen(t, data.NewMap("base", []string{dir + "/[ab]"}, "__env__", []string{dir + "/envs/__env__"}), Options{IgnoreGlobs: []string{"*.swp"}})
	if _, text, err := fileserver.FindSLS(t.Context(), r, "base", "app"); text != "first" {
		t.Errorf("app is %q, %v", text, err)
	}
	if _, text, err := fileserver.FindSLS(t.Context(), r, "qa", "only"); text != "qa" {
		t.Errorf("only is %q, %v", text, err)
	}
	got, err := r.List(t.Context(), fileserver.Ref{Saltenv: "base", Path: "app/"})
	want := []fileserver.Entry{{Path: "app/init.sls"}, {Path: "app/loop", Dir: true, Link: "."}, {Path: "app/x.sls"}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestNothingOutsideTheRootsIsServed(t *testing.T) {
	dir := layOut(t, map[string]string{
		"salt/ok": "", "salt/pillar/secret.sls": "", "salt/alias": "-> pillar/secret.sls", "salt/folder": "-> pillar", "outside": "", "envs/qa/x": "",
	})
	pillar := mustOpen(t, data.NewMap("base", []string{dir + "/salt/pillar"}), Options{})
	r := mustOpen(t, data.NewMap("base", []string{dir + "/salt"}, "__env__", []string{dir + "/envs/__env__"}), Options{}).Withholding("pillar_roots", pillar.Patterns()...)
	for _, ref := range []fileserver.Ref{{Saltenv: "base", Path: "../outside"}, {Saltenv: "base", Path: dir + "/outside"}, {Saltenv: "base", Path: "ok/../../outside"}, {Saltenv: "..", Path: "outside"}} {
		if _, err := r.Read(t.Context(), ref); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v: %v", ref, err)
		}
	}
	for _, name := range []string{"pillar/secret.sls", "alias", "folder/secret.sls"} {
		if _, err := r.Read(t.Context(), fileserver.Ref{Saltenv: "base", Path: name}); err == nil || !strings.Contains(err.Error(), "pillar_roots") {
			t.Errorf("%s: %v", name, err)
		}
	}
	got, _ := r.List(t.Context(), fileserver.Ref{Saltenv: "base"})
	if diff := cmp.Diff([]fileserver.Entry{{Path: "ok"}}, got); diff != "" {
		t.Error(diff)
	}
}
