package pip

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/hostfs"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/shell"
	"github.com/xssh/xssh/internal/source"
)

// Requirement is a package as pip is asked for it.
type Requirement struct {
	Text string
	Name string // normalized; empty for a URL or path that does not tell

	conditions []condition
	direct     bool // a URL or path, which pip may have to build in order to learn anything
	marked     bool // applies only to some Pythons
}

// Normalize returns the one spelling of a package's name.
func Normalize(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-"))
}

func cutName(text string) (name, rest string) {
	rest = strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")
	name, rest = Normalize(text[:len(text)-len(rest)]), strings.TrimSpace(rest)
	if _, after, ok := strings.Cut(rest, "]"); ok && rest[0] == '[' {
		rest = strings.TrimSpace(after)
	}
	return name, rest
}

// ParseRequirement reads a name with conditions, a URL or a path.
func ParseRequirement(text string) (Requirement, error) {
	r := Requirement{Text: strings.TrimSpace(text)}
	if err := shell.CheckOperands("a package", r.Text); err != nil {
		return r, err
	}
	spec, _, marked := strings.Cut(r.Text, ";")
	name, rest := cutName(spec)
	archive := slices.Contains([]string{".whl", ".gz", ".zip", ".tgz", ".bz2"}, path.Ext(spec))
	r.marked, r.direct = marked, archive || strings.Contains(spec, "/") || strings.HasPrefix(spec, ".")
	_, egg, hasEgg := strings.Cut(spec, "#egg=")
	switch wheel := strings.Split(path.Base(spec), "-"); {
	case strings.HasSuffix(spec, ".whl") && len(wheel) >= 5:
		r.Name, r.conditions = Normalize(wheel[0]), []condition{{"==", wheel[1]}}
	case hasEgg:
		r.Name, _ = cutName(egg)
	case strings.HasPrefix(rest, "@") && strings.Contains(rest, "://") && !strings.Contains(strings.Split(rest, "://")[0], "/"):
		r.Name = name
	case !r.direct:
		r.Name = name
		for _, part := range strings.FieldsFunc(strings.Trim(rest, "()"), func(r rune) bool { return r == ',' }) {
			part = strings.TrimSpace(part)
			operand := strings.TrimLeft(part, "<>=!~")
			r.conditions = append(r.conditions, condition{part[:len(part)-len(operand)], strings.TrimSpace(operand)})
		}
		if name == "" || slices.ContainsFunc(r.conditions, func(c condition) bool { return !c.valid() }) {
			return r, fmt.Errorf("%q is not a package such as django or django>=4.2,<5", text)
		}
	}
	return r, nil
}

// Label returns the name as Salt reports it: as it was written, but with hyphens for underscores.
func (r Requirement) Label() string {
	if written := r.Text[:min(len(r.Name), len(r.Text))]; Normalize(written) == r.Name {
		return strings.ReplaceAll(written, "_", "-")
	}
	return r.Name
}

func (r Requirement) metBy(installed Packages) bool {
	have, ok := installed[r.Name]
	return ok && !slices.ContainsFunc(r.conditions, func(c condition) bool { return !c.holds(have.Version) })
}

// included returns the file that a line of requirements names with -r or -c, or "".
func included(line string) string {
	for _, option := range []string{"--requirement", "--constraint", "-r", "-c"} {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), option); ok {
			return strings.TrimLeft(rest, " \t=")
		}
	}
	return ""
}

// requirementFiles is files of requirements, and those that they include.
type requirementFiles struct {
	texts map[string]string // by URL or absolute path
	tops  []string
	// builds says that pip would write to the host even to say what it would install.
	builds bool
}

func readRequirements(ctx context.Context, env *module.Env, names []string, dir string) (*requirementFiles, error) {
	files := &requirementFiles{texts: map[string]string{}}
	for _, name := range names {
		if !strings.Contains(name, "://") && !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		files.tops = append(files.tops, name)
		if err := files.read(ctx, env, name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (f *requirementFiles) read(ctx context.Context, env *module.Env, name string) error {
	if _, seen := f.texts[name]; seen {
		return nil
	}
	if strings.HasPrefix(name, "http") {
		f.builds = true // for all that is known: pip fetches it
		return nil
	}
	file, err := source.Get(ctx, env, name)
	if err == nil {
		f.texts[name], err = file.Text(ctx)
	}
	for line := range strings.Lines(f.texts[name]) {
		line, _, _ = strings.Cut(" "+line, " #")
		line = strings.TrimSpace(line)
		if other := included(line); other != "" && err == nil {
			if rest, served := strings.CutPrefix(name, "salt://"); !strings.Contains(other, "://") && !filepath.IsAbs(other) {
				if other = path.Join(path.Dir(strings.TrimPrefix(rest, "file://")), other); served {
					other = "salt://" + other
				}
			}
			err = f.read(ctx, env, other)
		}
		r, _ := ParseRequirement(line)
		f.builds = f.builds || strings.HasPrefix(line, "-e") || strings.HasPrefix(line, "--editable") || r.direct && !strings.HasSuffix(line, ".whl")
	}
	return err
}

// lend gives use the arguments that name the files. Those from the file server lie in a private folder meanwhile.
func (f *requirementFiles) lend(owner int, use func(args []string) error) error {
	var folder string
	local := func(name string) string {
		if rest, ok := strings.CutPrefix(name, "salt://"); ok {
			rest, _, _ = strings.Cut(rest, "?")
			return filepath.Join(folder, path.Clean("/"+rest))
		}
		return name
	}
	for name, text := range f.texts {
		if !strings.HasPrefix(name, "salt://") {
			continue
		}
		var err error
		if folder == "" {
			if folder, err = os.MkdirTemp("", "xssh-pip-"); err != nil {
				return err
			}
			defer os.RemoveAll(folder)
		}
		if err = os.MkdirAll(filepath.Dir(local(name)), 0o700); err == nil {
			err = os.WriteFile(local(name), []byte(text), 0o600)
		}
		if err != nil {
			return err
		}
	}
	if folder != "" {
		if err := handOver(folder, owner); err != nil {
			return err
		}
	}
	var args []string
	for _, name := range f.tops {
		args = append(args, "--requirement="+local(name))
	}
	return use(args)
}

// handOver changes the folder's own owner last, so that the user cannot swap what is in it meanwhile.
func handOver(folder string, owner int) error {
	err := hostfs.Walk(folder, func(name string, _ fs.FileInfo) error { return os.Lchown(filepath.Join(folder, name), owner, -1) })
	if err != nil {
		return err
	}
	return os.Lchown(folder, owner, -1)
}

// CheckRequirements reports a file of requirements that cannot be read. It needs no pip.
func (in Installation) CheckRequirements(ctx context.Context, env *module.Env) error {
	_, err := readRequirements(ctx, env, in.Requirements, in.folder())
	return err
}
