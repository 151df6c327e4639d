package debconf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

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

// load fetches, renders and parses a file of selections.
func load(ctx context.Context, env *module.Env, url string, template fetch.Template, variables *data.Map) ([]Answer, error) {
	file, err := fetch.Get(ctx, env, url)
	if err != nil {
		return nil, err
	}
	text, err := template.Render(ctx, file, variables)
	if err != nil {
		return nil, err
	}
	answers, err := parse(textenc.Decode(text))
	if err != nil {
		return nil, fmt.Errorf("%s, %w", file, err)
	}
	return answers, nil
}
