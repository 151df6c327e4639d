package debconf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("debconf.get_selections", module.ReadsHost, selectionArgs{FetchEmpty: true}, getSelections)
	module.Register("debconf.show", module.ReadsHost, showArgs{}, show)
	module.Register("debconf.set", module.ChangesHost, setArgs{}, set)
	module.Register("debconf.set_file", module.ChangesHost, fileArgs{}, setFile)
}

const setter = "debconf-set-selections"

// Answer is one line of a file of selections.
type Answer struct {
	Package  string `arg:"package,required"`  // The package that asks.
	Question string `arg:"question,required"` // The question, such as tzdata/Areas.
	Type     string `arg:"type,required"`     // Its type, such as string, boolean, select or password.
	Value    string `arg:"value,required"`    // The answer.
}

// Validate refuses an answer that would not stay one line of four fields.
func (a Answer) Validate() error {
	types := []string{"string", "boolean", "select", "multiselect", "password", "note", "text", "title", "error", "seen"}
	switch {
	case a.Package == "" || a.Question == "" || strings.ContainsAny(a.Package+a.Question, "# \t\r\n"):
		return fmt.Errorf("the package %q and the question %q must each be one word", a.Package, a.Question)
	case !slices.Contains(types, a.Type):
		return fmt.Errorf("the type of %s must be one of %s", a.Question, strings.Join(types, ", "))
	case strings.ContainsAny(a.Value, "\r\n") || strings.HasSuffix(a.Value, `\`):
		return fmt.Errorf("the answer to %s must be one line that does not end in a backslash", a.Question)
	}
	return nil
}

// parse reads a file of selections.
func parse(text string) ([]Answer, error) {
	var answers []Answer
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line, first := strings.TrimLeft(lines[i], " \t"), i+1
		for ; strings.HasSuffix(line, `\`) && i+1 < len(lines); i++ {
			line = strings.TrimRight(line[:len(line)-1], " \t") + " " + strings.TrimLeft(lines[i+1], " \t")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var a Answer
		for _, field := range []*string{&a.Package, &a.Question, &a.Type} {
			line = strings.TrimLeft(line, " \t")
			end := strings.IndexAny(line+" ", " \t")
			*field, line = line[:end], line[min(end+1, len(line)):]
		}
		a.Value = line
		if err := a.Validate(); err != nil {
			return nil, fmt.Errorf("line %d: %w", first, err)
		}
		answers = append(answers, a)
	}
	return answers, nil
}

// database is the fields of each question. It is read from debconf's files,
// since the tool that prints them is in a package that most hosts lack.
type database map[string]map[string]string

// databaseFile returns the path of config, passwords or templates.
func databaseFile(env *module.Env, name string) string {
	return env.SystemPath("/var/cache/debconf/" + name + ".dat")
}

// read returns the host's database. Only root may read the passwords, so they are left out unless they are needed.
func read(env *module.Env, needsPasswords bool) (database, error) {
	if shell.Which(setter) == "" {
		return nil, fmt.Errorf("%s: %w", setter, exec.ErrNotFound)
	}
	questions, templates := database{}, database{}
	for _, file := range []string{"templates", "passwords", "config"} {
		text, err := hostfs.ReadIfAny(databaseFile(env, file))
		if file == "passwords" && errors.Is(err, fs.ErrPermission) {
			if info, statErr := os.Stat(databaseFile(env, file)); !needsPasswords || statErr == nil && info.Size() == 0 {
				continue
			}
			return nil, fmt.Errorf("only root can read the questions that ask for passwords: %w", err)
		}
		if err != nil {
			return nil, err
		}
		if file == "templates" {
			templates.add(text)
		} else {
			questions.add(text)
		}
	}
	for _, question := range questions {
		template := templates[question["Template"]]
		question["Type"] = template["Type"]
		if _, answered := question["Value"]; !answered {
			question["Value"] = template["Default"]
		}
	}
	return questions, nil
}

func (d database) add(text string) {
	for stanza := range strings.SplitSeq(text, "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(stanza, "\n") {
			if name, value, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(name, " -") {
				fields[name] = strings.TrimPrefix(value, " ")
			}
		}
		if fields["Name"] != "" {
			d[fields["Name"]] = fields
		}
	}
}

// Has reports whether a question already has that answer.
func (d database) Has(a Answer) bool {
	question := d[a.Question]
	if a.Type == "seen" {
		return strings.Contains(question["Flags"], "seen") == (a.Value == "true")
	}
	return slices.Contains(strings.Split(question["Owners"], ", "), a.Package) && strings.TrimSpace(question["Value"]) == strings.TrimSpace(a.Value)
}

// lasting returns what a list of answers leaves behind. A later answer to a question replaces an earlier one, and marks it as seen.
func lasting(answers []Answer) (kept []Answer) {
	for i, a := range answers {
		replaced := false
		for _, later := range answers[i+1:] {
			switch {
			case later.Question != a.Question:
			case a.Type == "seen":
				replaced = true
			case later.Type != "seen":
				a.Value = later.Value // its package still comes to own the question
				replaced = replaced || later.Package == a.Package
			}
		}
		if !replaced {
			kept = append(kept, a)
		}
	}
	return kept
}

// setAnswers records answers. They travel by standard input, since some are passwords.
func setAnswers(ctx context.Context, env *module.Env, answers ...Answer) error {
	// debconf fails, and does not wait, while its database is in use.
	ctx, unlock := hostfs.Lock(ctx, databaseFile(env, "config"))
	defer unlock()
	var lines strings.Builder
	for _, a := range answers {
		if err := a.Validate(); err != nil {
			return err
		}
		fmt.Fprintln(&lines, a.Package, a.Question, a.Type, a.Value)
	}
	_, err := shell.Command{Argv: []string{setter}, Stdin: strings.NewReader(lines.String())}.Output(ctx)
	return err
}

type selectionArgs struct {
	FetchEmpty bool `arg:"fetchempty"` // Include the questions that have no answer.
}

// getSelections returns the question, type and answer of all that each package asks.
func getSelections(_ context.Context, env *module.Env, a selectionArgs) (map[string][][]string, error) {
	db, err := read(env, true)
	selections := map[string][][]string{}
	for _, name := range slices.Sorted(maps.Keys(db)) {
		question := db[name]
		if slices.Contains([]string{"", "text", "title"}, question["Type"]) || question["Value"] == "" && !a.FetchEmpty {
			continue
		}
		for owner := range strings.SplitSeq(question["Owners"], ", ") {
			selections[owner] = append(selections[owner], []string{name, question["Type"], question["Value"]})
		}
	}
	return selections, err
}

type showArgs struct {
	Name string `arg:"name,required"` // The package.
}

// show returns the question, type and answer of all that one package asks, or null.
func show(ctx context.Context, env *module.Env, a showArgs) (data.Value, error) {
	selections, err := getSelections(ctx, env, selectionArgs{FetchEmpty: true})
	if answers, ok := selections[a.Name]; ok {
		return data.From(answers), err
	}
	return nil, err
}

type setArgs struct {
	Answer
	More []string `arg:"extra,rest"` // Further words of the answer.
}

// set answers one question.
func set(ctx context.Context, env *module.Env, a setArgs) (bool, error) {
	a.Value = strings.Join(append([]string{a.Value}, a.More...), " ")
	return true, setAnswers(ctx, env, a.Answer)
}

type fileArgs struct {
	Path    string `arg:"path,required"` // The file of selections, as a URL or a path.
	Saltenv string `arg:"saltenv"`       // The environment of a salt:// file.
}

// setFile answers the questions in a file of selections.
func setFile(ctx context.Context, env *module.Env, a fileArgs) (bool, error) {
	answers, err := load(ctx, env.InSaltenv(a.Saltenv), a.Path, fetch.Template{})
	if err != nil {
		return false, err
	}
	return true, setAnswers(ctx, env, answers...)
}

// load fetches, renders and parses a file of selections.
func load(ctx context.Context, env *module.Env, url string, template fetch.Template) ([]Answer, error) {
	file, err := fetch.Get(ctx, env, url)
	if err != nil {
		return nil, err
	}
	text, err := template.Render(ctx, file, nil)
	if err != nil {
		return nil, err
	}
	answers, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", file, err)
	}
	return answers, nil
}
