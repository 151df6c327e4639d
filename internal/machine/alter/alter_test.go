package alter_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/test/testkit"
)

// changesPaths matches the functions that change a path and announce nothing. An os.Root has all of them as methods.
var changesPaths = regexp.MustCompile(`^((os|unix|syscall)\.(WriteFile|Create|OpenFile|OpenRoot|OpenInRoot|CopyFS|Mkdir(All|at)?|Remove(All)?|Rmdir|Unlink(at)?|` +
	`Rename(at2?)?|(Sym)?[lL]ink(at)?|L?[cC]h(mod|own|times)|Fch(mod|own)at|Utimes\w*|Truncate|Mk(nod|fifo)(at)?|L?([sS]et|[rR]emove)xattr)|atomicfile\.(Write|Append|Overwrite))$`)

// direct lists the files that may use them, and why. Prefer a function of hostfs to a new line here.
var direct = map[string]string{
	"builtin/archive/records.go":             "xssh's own notes",
	"builtin/cmd/functions_script.go":        "temporary",
	"builtin/docker/build.go":                "temporary",
	"builtin/file/prune.go":                  announces,
	"builtin/file/state_mknod.go":            announces,
	"builtin/file/write.go":                  "temporary",
	"builtin/firewalld/functions.go":         "xssh's own notes",
	"builtin/firewalld/object.go":            "xssh's own notes",
	"builtin/git/checkout.go":                "part of what git does",
	"builtin/git/config_write.go":            "temporary",
	"builtin/git/remote.go":                  "temporary",
	"builtin/npm/functions.go":               "temporary",
	"builtin/pip/files.go":                   "temporary",
	"builtin/pip/index.go":                   "temporary",
	"builtin/pip/target.go":                  "part of what pip does",
	"builtin/pkg/install.go":                 "temporary",
	"builtin/pkgrepo/keys.go":                "temporary",
	"builtin/saltutil/sync.go":               "xssh's own copies",
	"builtin/ssh/userfile.go":                announces,
	"builtin/sysctl/functions.go":            "the kernel's, and no file",
	"builtin/user/plainfiles.go":             "part of an account",
	"builtin/user/state_absent.go":           "part of an account",
	"builtin/user/tables.go":                 "a lock",
	"builtin/virtualenv/state_virtualenv.go": "part of what virtualenv does",
	"machine/hostfs/change.go":               announces,
	"machine/hostfs/edit.go":                 announces,
	"machine/hostfs/perms.go":                announces,
	"machine/hostfs/primitives.go":           announces,
	"machine/hostfs/times.go":                announces,
	"machine/hostfs/walk.go":                 announces,
	"machine/pkgmgr/apt.go":                  "part of what apt does",
	"machine/unpack/target.go":               announces,
	"salt/fetch/fetch.go":                    "temporary",
	"salt/fetch/signature.go":                "temporary",
	"salt/module/cache.go":                   "xssh's own folder",
	"salt/state/note.go":                     "xssh's own notes",
}

const announces = "it announces its changes itself"

func TestNoCodeChangesAPathUnannounced(t *testing.T) {
	t.Parallel()
	const internal = "../.."
	found := map[string]bool{}
	for _, layer := range []string{"builtin", "salt", "machine"} {
		testkit.Check(t, fs.WalkDir(os.DirFS(internal), layer, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && (strings.HasSuffix(name, "test") || name == "machine/atomicfile") {
				return fs.SkipDir
			}
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return nil
			}
			used := selectorsIn(t, filepath.Join(internal, name))
			switch i := slices.IndexFunc(used, changesPaths.MatchString); {
			case i < 0:
				return nil
			case direct[name] == "":
				t.Errorf("%s uses %s, which no history and no rollback hears of: use hostfs", name, used[i])
			case direct[name] == announces && !slices.ContainsFunc(used, func(s string) bool { return strings.HasPrefix(s, "alter.") }):
				t.Errorf("%s uses %s, and no longer announces anything", name, used[i])
			}
			found[name] = true
			return nil
		}))
	}
	for _, name := range slices.Sorted(maps.Keys(direct)) {
		if !found[name] {
			t.Errorf("%s no longer needs its exception", name)
		}
	}
}

func selectorsIn(t *testing.T, path string) (used []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	testkit.Check(t, err)
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if from, ok := selector.X.(*ast.Ident); ok {
				used = append(used, from.Name+"."+selector.Sel.Name)
			}
		}
	}
	return used
}

func TestEveryHookHearsOfAChangeAndMayRefuseIt(t *testing.T) {
	t.Parallel()
	dir := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	testkit.Check(t, os.Symlink("file", dir+"/link"))
	var heard []string
	ctx := alter.With(t.Context(), func(c alter.Change) error {
		heard = append(heard, c.Paths...)
		return nil
	})
	refusal := errors.New("refused")
	ctx = alter.With(ctx, func(c alter.Change) error {
		if c.Kind == alter.Tree {
			return refusal
		}
		return nil
	})
	testkit.Check(t, hostfs.WriteText(ctx, dir+"/link", "text"))
	testkit.Check(t, hostfs.WriteText(alter.Unseen(ctx), dir+"/scratch", "text"))
	if err := hostfs.Remove(ctx, dir+"/file"); !errors.Is(err, refusal) || !hostfs.IsFile(dir+"/file") {
		t.Errorf("a removal that was refused gave %v", err)
	}
	if diff := cmp.Diff([]string{dir + "/file"}, heard); diff != "" {
		t.Errorf("heard (-want +got):\n%s", diff)
	}
}
