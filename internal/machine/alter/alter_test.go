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

// direct lists the files that may use them, how often, and why. Prefer a function of hostfs to a change here.
var direct = map[string]struct {
	uses int
	why  string
}{
	"builtin/archive/records.go":             {1, "xssh's own notes"},
	"builtin/cmd/functions_script.go":        {1, "temporary"},
	"builtin/docker/build.go":                {1, "temporary"},
	"builtin/file/prune.go":                  {1, announces},
	"builtin/file/state_mknod.go":            {1, announces},
	"builtin/file/write.go":                  {1, "temporary"},
	"builtin/firewalld/functions.go":         {1, "xssh's own notes"},
	"builtin/firewalld/object.go":            {1, "xssh's own notes"},
	"builtin/git/checkout.go":                {2, "part of what git does"},
	"builtin/git/config_write.go":            {2, "temporary"},
	"builtin/git/remote.go":                  {1, "temporary"},
	"builtin/npm/npm.go":                     {1, "temporary"},
	"builtin/pip/files.go":                   {6, "temporary"},
	"builtin/pip/index.go":                   {1, "temporary"},
	"builtin/pip/target.go":                  {1, "part of what pip does"},
	"builtin/pkg/install.go":                 {3, "temporary"},
	"builtin/pkgrepo/keys.go":                {1, "temporary"},
	"builtin/saltutil/sync.go":               {3, "xssh's own copies"},
	"builtin/ssh/userfile.go":                {3, announces},
	"builtin/sysctl/key.go":                  {1, "the kernel's, and no file"},
	"builtin/user/plainfiles.go":             {3, "part of an account"},
	"builtin/user/state_absent.go":           {1, "part of an account"},
	"builtin/user/tables.go":                 {1, "a lock"},
	"builtin/virtualenv/state_virtualenv.go": {1, "part of what virtualenv does"},
	"machine/filelock/filelock.go":           {2, "a lock"},
	"machine/hostfs/change.go":               {11, announces},
	"machine/hostfs/copy.go":                 {2, announces},
	"machine/hostfs/edit.go":                 {1, announces},
	"machine/hostfs/perms.go":                {2, announces},
	"machine/hostfs/primitives.go":           {9, announces},
	"machine/hostfs/times.go":                {2, announces},
	"machine/hostfs/walk.go":                 {2, announces},
	"machine/pkgmgr/apt.go":                  {1, "part of what apt does"},
	"machine/unpack/target.go":               {1, announces},
	"salt/fetch/file.go":                     {1, "temporary"},
	"salt/fetch/signature.go":                {2, "temporary"},
	"salt/module/cache.go":                   {2, "xssh's own folder"},
	"salt/state/note.go":                     {2, "xssh's own notes"},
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
			changing := slices.DeleteFunc(slices.Clone(used), func(s string) bool { return !changesPaths.MatchString(s) })
			switch allowed := direct[name]; {
			case len(changing) != allowed.uses:
				t.Errorf("%s uses %v, and is allowed %d such calls; no history and no rollback hears of them, so use hostfs", name, changing, allowed.uses)
			case allowed.why == announces && !slices.ContainsFunc(used, func(s string) bool { return strings.HasPrefix(s, "alter.") }):
				t.Errorf("%s uses %v, and no longer announces anything", name, changing)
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
