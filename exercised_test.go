package xssh_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	_ "github.com/xssh/xssh/internal/cli" // links every function, the controller's own too
	functions "github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// notExercised is the names that no test in CI calls, each with the reason, as in "state pkg.held": "needs ...".
// It may only shrink: lower mostNotExercised with it, and never raise that.
var notExercised = map[string]string{}

const mostNotExercised = 0

func TestEveryRegisteredNameIsExercised(t *testing.T) {
	called, registered := calls{}, calls{}
	for _, name := range functions.Names() {
		registered.add(functionKind, name)
	}
	for _, name := range state.Names() {
		registered.add(stateKind, name)
	}
	// The tests of other packages name states mostly to compile or print them.
	for _, pattern := range []string{"internal/builtin/*/*_test.go", "e2e/*_test.go"} {
		for _, path := range testkit.Must(filepath.Glob(pattern)) {
			testkit.Check(t, called.inGoTest(path, nil))
		}
	}
	for _, path := range testkit.Must(filepath.Glob("e2e/cases/*/*.txtar")) {
		if filepath.Base(filepath.Dir(path)) != "slow" { // CI does not run those
			called.inCase(string(testkit.Must(os.ReadFile(path))))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(registered)) {
		if _, excepted := notExercised[name]; !called[name] && !excepted {
			t.Errorf("no test calls the %s", name)
		}
	}
	for name, reason := range notExercised {
		switch {
		case !registered[name] || called[name]:
			t.Errorf("the %s is now exercised or gone: take it out of notExercised", name)
		case reason == "":
			t.Errorf("the %s is in notExercised without a reason", name)
		}
	}
	if len(notExercised) != mostNotExercised {
		t.Errorf("notExercised has %d names, and mostNotExercised is %d: write a test, or lower the number", len(notExercised), mostNotExercised)
	}
}

const (
	stateKind    = "state"
	functionKind = "function"
)

// calls is a set of names, each after its kind: "state file.replace" is not "function file.replace".
type calls map[string]bool

func (c calls) add(kind, name string) { c[kind+" "+name] = true }

// inGoTest adds what a Go test calls: each string that is a whole name and stands as an argument of a call, in a row of
// a table, or in the list that a loop ranges over. In some places the name may have its arguments after it.
// Where a state and a function share the name, the method that takes it tells which is meant, or moduletest's
// field Function, or else the start of the file's name.
func (c calls) inGoTest(path string, source any) error {
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	fileKind := ""
	if base := filepath.Base(path); strings.HasPrefix(base, "state") {
		fileKind = stateKind
	} else if strings.HasPrefix(base, "functions") {
		fileKind = functionKind
	}
	ast.PreorderStack(file, nil, func(node ast.Node, above []ast.Node) bool {
		literal, ok := node.(*ast.BasicLit)
		if !ok || literal.Kind != token.STRING {
			return true
		}
		name, _ := strconv.Unquote(literal.Value)
		if mayBeCommandLine(literal, above[len(above)-1]) {
			name, _, _ = strings.Cut(name, " ")
		}
		kind, isCall := placeOf(literal, above)
		switch isState, isFunction := state.Lookup(name) != nil, functions.Lookup(name) != nil; {
		case !isCall:
		case kind != "":
			c.add(kind, name)
		case isState && isFunction:
			c.add(fileKind, name)
		case isState:
			c.add(stateKind, name)
		case isFunction:
			c.add(functionKind, name)
		}
		return true
	})
	return nil
}

// mayBeCommandLine reports whether a string starts a row of a table, or is given to a helper named call.
func mayBeCommandLine(literal ast.Expr, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.CompositeLit:
		return parent.Type == nil && parent.Elts[0] == literal
	case *ast.CallExpr:
		helper, ok := parent.Fun.(*ast.Ident)
		return ok && helper.Name == "call"
	}
	return false
}

// placeOf reports whether a string stands where a test names what it calls, and the kind if the place tells it.
func placeOf(literal ast.Expr, above []ast.Node) (kind string, isCall bool) {
	switch parent := above[len(above)-1].(type) {
	case *ast.KeyValueExpr:
		if key, ok := parent.Key.(*ast.Ident); ok {
			return map[string]string{"Function": functionKind}[key.Name], strings.EqualFold(key.Name, "function")
		}
		return "", parent.Key == literal && isRanged(above[:len(above)-1])
	case *ast.CompositeLit:
		return "", parent.Type == nil || isRanged(above)
	case *ast.CallExpr:
		method, ok := parent.Fun.(*ast.SelectorExpr)
		if !ok {
			return "", true // a helper of the test's own
		}
		switch method.Sel.Name {
		case "Apply", "Change", "Converge", "Predict", "Unchanged", "changes", "converges", "predicts":
			return stateKind, parent.Args[0] == literal
		case "Fails", "fails", "refuses": // it may fail before the name is reached
			return "", false
		case "Call", "returns":
			return functionKind, true
		}
		receiver, _ := method.X.(*ast.Ident)
		return "", receiver == nil || !slices.Contains([]string{"t", "arg", "data", "fmt", "module", "slices", "strings", "testkit"}, receiver.Name)
	}
	return "", false
}

// isRanged reports whether a loop ranges over the last of these nodes.
func isRanged(nodes []ast.Node) bool {
	_, ok := nodes[len(nodes)-2].(*ast.RangeStmt)
	return ok
}

var (
	caseFile     = regexp.MustCompile(`(?m)^-- (.+) --\n`)
	xsshStep     = regexp.MustCompile(`(?m)^(?:local|ssh|run|here .*\$XSSH) .*`)
	singleState  = regexp.MustCompile(` state\.single (\w+\.\w+)`)
	applyingStep = regexp.MustCompile(`(?m)^converge | state\.(apply|sls|sls_id|highstate|top|orchestrate)\b`)
	templateCall = regexp.MustCompile(`\bsalt(?:\[['"](\w+\.\w+)['"]\]|\.(\w+\.\w+))\(`)
	declaration  = regexp.MustCompile(`(?m)^  (\w+\.\w+)(?::|$)`)
)

// inCase adds what an e2e case calls: the function of each step, those that its templates
// call, and if some step applies states, those that its SLS files declare.
func (c calls) inCase(text string) {
	files, parts := map[string]string{}, caseFile.Split(text, -1)
	for i, marker := range caseFile.FindAllStringSubmatch(text, -1) {
		files[marker[1]] = parts[i+1]
	}
	for _, step := range xsshStep.FindAllString(files["steps"], -1) {
		words := strings.Fields(step)
		if i := slices.IndexFunc(words, func(word string) bool { return functions.Lookup(word) != nil }); i >= 0 {
			c.add(functionKind, words[i])
		}
		if found := singleState.FindStringSubmatch(step); found != nil {
			c.add(stateKind, found[1])
		}
	}
	for name, content := range files {
		if name == "want.json" {
			continue
		}
		for _, found := range templateCall.FindAllStringSubmatch(content, -1) {
			c.add(functionKind, found[1]+found[2])
		}
		if strings.HasSuffix(name, ".sls") && !strings.HasPrefix(name, "pillar/") && applyingStep.MatchString(files["steps"]) {
			for _, found := range declaration.FindAllStringSubmatch(content, -1) {
				c.add(stateKind, found[1])
			}
		}
	}
}

func TestAMentionIsNotACall(t *testing.T) {
	called := calls{}
	testkit.Check(t, called.inGoTest("state_x_test.go", `package x
		// h.Apply("file.touch")
		var names = []string{"file.absent"}
		func f() {
			h.Converge("file.replace", "name", "file.rename")
			h.Fails("file.copy", "file.line")
			t.Error("file.move")
			_ = []moduletest.Case{{Function: "file.append", Args: arg.Of("file.chown"), WantErr: "file.grep"}}
			helper("cmd.run", "cmd.shell is next")
			_ = []row{{"file.read /etc/motd", "file.write failed"}}
		}`))
	called.inCase("Mentions pkg.install.\n-- steps --\nlocal web1 sys.doc pkg.remove\n-- salt/a.sls --\na:\n  pkg.latest: [{{ salt['pkg.version']('a') }}]\n")
	called.inCase("-- steps --\nconverge web1 a\n-- salt/a.sls --\na:\n  module.run:\n    - pkg.purge:\n-- want.json --\n\"salt.test.ping()\"\n")
	want := []string{"function file.append", "function file.read", "function pkg.version", "function sys.doc", "state cmd.run", "state file.replace", "state module.run"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(called))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
