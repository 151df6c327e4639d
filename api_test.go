package xssh_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/pillar"
	_ "github.com/xssh/xssh/roster"
	_ "github.com/xssh/xssh/sshrun"
	_ "github.com/xssh/xssh/thin"
	_ "github.com/xssh/xssh/tops"
)

const module = "github.com/xssh/xssh"

// forTheController is the functions that take internal types. Each is in its package's internal.go, and outside the promise.
var forTheController = []string{
	"pillar.CompileIn", "pillar.Dirs", "pillar.Explain", "pillar.New",
	"roster.Login", "roster.Match", "roster.Read", "roster.Select",
	"thin.Apply", "thin.BootOf", "thin.Caller", "thin.Calls", "thin.Command", "thin.Configure", "thin.Get", "thin.Pack", "thin.Put", "thin.Renew", "thin.StartCommand", "thin.StartShell",
	"tops.New", "tops.Preview", "tops.ResolveIn",
}

// A program outside this module cannot name an internal type, and such a type may change.
func TestThePublicAPINamesNoInternalType(t *testing.T) {
	public := []string{"data", "pillar", "roster", "sshrun", "thin", "tops"}
	args := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range public {
		args = append(args, "./"+name)
	}
	listing, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	compiled := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	files := token.NewFileSet()
	var found []string
	packages := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, name := range public {
		pkg, err := packages.Import(module + "/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, member := range pkg.Scope().Names() {
			switch object := pkg.Scope().Lookup(member); {
			case !object.Exported():
			case filepath.Base(files.Position(object.Pos()).Filename) == "internal.go":
				found = append(found, name+"."+member)
			default:
				exposure{t, name + "." + member, map[types.Type]bool{}}.check(object.Type())
			}
		}
	}
	if !slices.Equal(found, forTheController) {
		t.Errorf("the internal.go files export %v, but only %v are listed", found, forTheController)
	}
}

// exposure walks all that a user can reach from one exported name.
type exposure struct {
	t    *testing.T
	from string
	seen map[types.Type]bool
}

func (e exposure) check(reached types.Type) {
	if e.seen[reached] {
		return
	}
	e.seen[reached] = true
	switch t := reached.(type) {
	case *types.Alias:
		e.isPublic(t.Obj())
		e.check(t.Rhs())
	case *types.Named:
		e.checkNamed(t)
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				e.check(field.Type())
			} else if field.Embedded() {
				e.check(field.Type().Underlying()) // for the fields that it promotes
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			e.check(method.Type())
		}
	case *types.Signature:
		e.check(t.Params())
		e.check(t.Results())
	case *types.Tuple:
		for variable := range t.Variables() {
			e.check(variable.Type())
		}
	case *types.Map:
		e.check(t.Key())
		e.check(t.Elem())
	case interface{ Elem() types.Type }: // a pointer, slice, array or channel
		e.check(t.Elem())
	}
}

func (e exposure) checkNamed(t *types.Named) {
	for argument := range t.TypeArgs().Types() {
		e.check(argument)
	}
	if !e.isPublic(t.Obj()) {
		return
	}
	e.check(t.Underlying())
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			e.check(method.Type())
		}
	}
}

// isPublic reports whether a type is of this module's public packages, and fails the test if it is internal.
func (e exposure) isPublic(name *types.TypeName) bool {
	if name.Pkg() == nil {
		return false
	}
	path, ours := strings.CutPrefix(name.Pkg().Path(), module+"/")
	if ours && strings.HasPrefix(path, "internal/") {
		e.t.Errorf("%s exposes %s.%s", e.from, path, name.Name())
		return false
	}
	return ours
}
