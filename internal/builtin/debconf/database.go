package debconf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

const setter = "debconf-set-selections"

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
