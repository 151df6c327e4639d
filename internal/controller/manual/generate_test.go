package manual_test

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	_ "github.com/xssh/xssh/internal/cli/history"
	_ "github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/manual"
	_ "github.com/xssh/xssh/internal/controller/orchestrate"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	packages, used := map[string]map[string]string{}, map[string]string{}
	lookup := func(name string) string {
		home := name[:strings.IndexAny(name, ". ")]
		if packages[home] == nil {
			packages[home] = readComments(t, home)
		}
		if comment := packages[home][name]; comment != "" {
			used[name] = comment
		}
		return used[name]
	}
	files, faults := manual.Reference(lookup)
	for _, name := range saltrun.Names() {
		if f := saltrun.Lookup(name); !manual.Documented(lookup, f.Body, f.Defaults) {
			t.Errorf("--run %s, or one of its arguments, has no doc comment", name)
		}
	}
	for _, fault := range faults {
		t.Error(fault)
	}
	files["settings.md"] = settingsPage(t)
	table, _ := json.MarshalIndent(used, "", "")
	wanted := map[string]string{"comments.json": string(table) + "\n"}
	for name, text := range files {
		wanted["../../../docs/reference/"+name] = "<!-- go generate ./... writes this page: see internal/controller/manual. -->\n\n" + text
	}
	for path, text := range wanted {
		if *update {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if saved, _ := os.ReadFile(path); string(saved) != text {
			t.Errorf("%s is stale: run go generate ./...", path)
		}
	}
}

// readComments also gives, as "HOME testing", the paragraph of the package comment that starts with "Tested",
// and as "NAME idle" the words of each //manual:idle directive, on a line.
func readComments(t *testing.T, home string) map[string]string {
	found := map[string]string{}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	keep := func(name string, groups ...*ast.CommentGroup) {
		for _, group := range groups {
			if group != nil && found[home+"."+name] == "" {
				found[home+"."+name] = oneLine(group.Text())
				for _, line := range group.List {
					if names, ok := strings.CutPrefix(line.Text, "//manual:idle "); ok {
						found[home+"."+name+" idle"] += names + "\n"
					}
				}
			}
		}
	}
	paths, _ := filepath.Glob(filepath.Join("../..", home, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for paragraph := range strings.SplitSeq(file.Doc.Text(), "\n\n") {
			if strings.HasPrefix(paragraph, "Tested") {
				found[home+" testing"] = oneLine(paragraph)
			}
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				if function.Recv == nil {
					keep(function.Name.Name, function.Doc)
				} else {
					// Last, since a type or function of the same name comes first.
					defer keep(function.Name.Name, function.Doc)
				}
				continue
			}
			for _, spec := range declaration.(*ast.GenDecl).Specs {
				if named, ok := spec.(*ast.TypeSpec); ok {
					keep(named.Name.Name, named.Doc, declaration.(*ast.GenDecl).Doc)
					for _, field := range fieldsOf(named) {
						keep(named.Name.Name+"."+field.Names[0].Name, field.Comment, field.Doc)
					}
				}
			}
		}
	}
	return found
}

func fieldsOf(named *ast.TypeSpec) (fields []*ast.Field) {
	if structure, ok := named.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			if len(field.Names) > 0 {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func TestSysDescribesAndLists(t *testing.T) {
	env := module.NewEnv(data.Target{})
	for _, c := range []struct{ function, argument, want string }{
		{"sys.state_doc", "grains.present", "value (required): The value."},
		{"sys.doc", "grains", "delimiter (default ':')"},
		{"sys.doc", "service.stop", `the job to finish.\n\nRefused by name`},
		{"sys.doc", "service.start", "unmask_runtime: "},
		{"sys.doc", "shadow.set_maxdays", "Also called maxdays."},
		{"sys.doc", "cmd.run_bg", "By position it takes cmd, cwd, runas,"},
		{"sys.list_functions", "config.[go]*", "['config.get', 'config.option']"},
		{"sys.list_state_modules", "fil*", "['file']"},
		{"sys.doc", "file.managed", "sys.state_doc describes"},
		{"sys.state_doc", "file.manged", `did you mean "file.managed"`},
	} {
		value, err := env.Call(t.Context(), c.function, arg.Of(c.argument))
		got := data.Str(value)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s %s gives %s", c.function, c.argument, got)
		}
	}
}
