package manual_test

import (
	"go/ast"
	"go/build"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

const repository = "github.com/xssh/xssh/"

// keyFinder reads the program's source for the config keys and roster fields that it uses.
type keyFinder struct {
	settings, rosterFields map[string]string // each with a place that reads it
	flags                  map[string]string // by config key

	t        *testing.T
	files    *token.FileSet
	packages map[string]*types.Package
}

func findKeys(t *testing.T) *keyFinder {
	f := &keyFinder{
		settings: map[string]string{}, rosterFields: map[string]string{}, flags: map[string]string{},
		t: t, files: token.NewFileSet(), packages: map[string]*types.Package{},
	}
	_, err := f.Import(repository + "internal/cli")
	testkit.Check(t, err)
	return f
}

// Import searches one of our packages. Those of others stay empty, since no key's type depends on them.
func (f *keyFinder) Import(importPath string) (*types.Package, error) {
	if known := f.packages[importPath]; known != nil {
		return known, nil
	}
	dir, ours := strings.CutPrefix(importPath, repository)
	if !ours {
		return types.NewPackage(importPath, path.Base(importPath)), nil
	}
	listed, err := build.ImportDir(filepath.Join("../../..", dir), 0)
	testkit.Check(f.t, err)
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(f.files, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
		testkit.Check(f.t, err)
		files = append(files, file)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	f.packages[importPath], _ = (&types.Config{Importer: f, Error: func(error) {}}).Check(importPath, f.files, files, info)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CallExpr:
				f.inCall(dir, node, info)
			case *ast.ValueSpec:
				f.inList(dir, node)
			case *ast.CompositeLit:
				f.inFlag(dir, node)
			}
		}
	}
	return f.packages[importPath], nil
}

func (f *keyFinder) add(keys map[string]string, at ast.Node, name string) {
	keys[name] = strings.TrimPrefix(f.files.Position(at.Pos()).String(), "../../../")
}

// readers match the calls whose first text is a key, by "FOLDER CALLEE", and give what goes before that text.
var readers = map[*regexp.Regexp]string{
	regexp.MustCompile(`[ .][oO]pts\.(Get|Text|Map|Has|Lookup)$|(cfg|Config)\.Pos$| config\.Text$`): "",
	regexp.MustCompile(`^internal/cli (key|listKey)$|^roster (read|setting)$`):                      "",
	regexp.MustCompile(`^internal/builtin/iptables arg.Of$`):                                        "",
	regexp.MustCompile(`^internal/builtin/mysql setting$`):                                          "mysql.",
	regexp.MustCompile(`^internal/builtin/postgres setting$`):                                       "postgres.",
}

func (f *keyFinder) inCall(dir string, call *ast.CallExpr, info *types.Info) {
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Decode" && info.TypeOf(method.X) != nil &&
		info.TypeOf(method.X).String() == "*"+repository+"internal/site/config.Config" {
		target, ok := info.TypeOf(call.Args[0]).(*types.Pointer)
		if !ok {
			f.t.Fatalf("%s: cannot tell which settings this reads", f.files.Position(call.Pos()))
		}
		f.inStruct(call, target.Elem())
	}
	first := slices.IndexFunc(call.Args, func(e ast.Expr) bool {
		return info.Types[e].Value != nil && info.Types[e].Value.Kind() == constant.String
	})
	if first < 0 {
		return
	}
	name, callee := constant.StringVal(info.Types[call.Args[first]].Value), dir+" "+types.ExprString(call.Fun)
	for reader, prefix := range readers {
		if name != "" && !strings.HasPrefix(name, "__") && reader.MatchString(callee) {
			f.add(f.settings, call, prefix+name)
		}
	}
}

func (f *keyFinder) inStruct(at ast.Node, t types.Type) {
	fields, _ := t.Underlying().(*types.Struct)
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		if names, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("arg"), ","); names != "" {
			for name := range strings.SplitSeq(names, "|") {
				f.add(f.settings, at, name)
			}
		} else if fields.Field(i).Embedded() {
			f.inStruct(at, fields.Field(i).Type())
		}
	}
}

// keyLists are the variables that list keys, with what goes before each.
var keyLists = map[string][]string{
	"internal/site/config mattering":    {""},
	"internal/site/config unsupported":  {""},
	"internal/controller sentToHost":    {""},
	"internal/builtin/x509 policiesKey": {""},
	"internal/site/gitfs commonKeys":    {"gitfs_", "git_pillar_"},
	"internal/site/gitfs filesKeys":     {"gitfs_"},
	"internal/site/gitfs pillarKeys":    {"git_pillar_"},
	"roster settingFields":              {"ssh_"},
}

func (f *keyFinder) inList(dir string, spec *ast.ValueSpec) {
	variable := dir + " " + spec.Names[0].Name
	for node := range ast.Preorder(spec) {
		if entry, ok := node.(*ast.KeyValueExpr); ok && variable == "roster setters" {
			f.add(f.rosterFields, entry, literal(entry.Key))
		}
		for name := range strings.FieldsSeq(literal(node)) {
			for _, prefix := range keyLists[variable] {
				f.add(f.settings, node, prefix+strings.TrimPrefix(name, prefix))
			}
		}
	}
}

// inFlag reads a row of the table of flags, such as {"port", "N", key("ssh_port"), "..."}.
func (f *keyFinder) inFlag(dir string, row *ast.CompositeLit) {
	if dir != "internal/cli" || len(row.Elts) < 3 || literal(row.Elts[0]) == "" {
		return
	}
	if call, ok := row.Elts[2].(*ast.CallExpr); ok && slices.Contains([]string{"key", "listKey"}, types.ExprString(call.Fun)) {
		f.flags[literal(call.Args[0])] = "--" + strings.Fields(literal(row.Elts[0]))[0]
	}
}

// literal returns the text of a string literal, and "" for any other node.
func literal(node ast.Node) string {
	if text, ok := node.(*ast.BasicLit); ok && text.Kind == token.STRING {
		return constant.StringVal(constant.MakeFromLiteral(text.Value, token.STRING, 0))
	}
	return ""
}
