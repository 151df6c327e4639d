package pip

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/builtin/git"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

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
	texts  map[string]string // by URL or absolute path
	tops   []string
	listed []requirement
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
	if strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
		f.builds = true // for all that is known: pip fetches it
		return nil
	}
	file, err := fetch.Get(ctx, env, name)
	if err == nil {
		var text string
		text, err = file.Text(ctx)
		f.texts[name] = textenc.Decode(text)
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
		spec, _, _ := strings.Cut(strings.TrimSuffix(line, "\\"), " --") // without its hashes
		r, _ := parseRequirement(spec)
		f.listed = append(f.listed, r)
		f.builds = f.builds || strings.HasPrefix(line, "-e") || strings.HasPrefix(line, "--editable") || r.direct && !strings.HasSuffix(line, ".whl")
	}
	return err
}

// runWith runs pip on files of requirements and on entries, which are what such a file
// could hold: packages, and options that name an address.
//
// An entry with credentials stays out of argv. It travels in a variable,
// which pip puts in the place of its name in one more file.
func (p Pip) runWith(ctx context.Context, files *requirementFiles, args, entries []string) (string, error) {
	dir := filepath.Join(os.TempDir(), "xssh-pip-"+rand.Text())
	lent := map[string]string{}
	local := func(name string) string {
		if rest, ok := strings.CutPrefix(name, "salt://"); ok {
			rest, _, _ = strings.Cut(rest, "?")
			return filepath.Join(dir, "served", path.Clean("/"+rest))
		}
		return name
	}
	for name, text := range files.texts {
		if local(name) != name {
			lent[local(name)] = text
		}
	}
	entries, env := git.CutLogins(entries)
	for _, name := range files.tops {
		entries = append(entries, "--requirement="+local(name))
	}
	hidden := filepath.Join(dir, "hidden.txt")
	for i, entry := range entries {
		if fetch.Redact(entry) == entry {
			args = append(args, entry)
			continue
		}
		if option, address, _ := strings.Cut(entry, "="); strings.HasPrefix(option, "--") {
			entry = option + "=" + shlex.Quote(address)
		}
		if lent[hidden] == "" {
			args = append(args, "--requirement="+hidden)
		}
		lent[hidden] += fmt.Sprintf("${XSSH_PIP_%d}\n", i)
		env = append(env, fmt.Sprintf("XSSH_PIP_%d=%s", i, entry))
	}
	if len(lent) > 0 {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		if err := lend(dir, lent, p.User); err != nil {
			return "", err
		}
	}
	p.Env = append(env, p.Env...)
	return p.run(ctx, args...)
}

// lend fills a private folder with texts, by their paths, and gives it to a user if one is named.
func lend(dir string, texts map[string]string, user string) error {
	for name, text := range texts {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			return err
		}
	}
	if user == "" {
		return nil
	}
	owner, err := account.LookupUser(user)
	if err != nil {
		return err
	}
	err = hostfs.Walk(dir, func(name string, _ fs.FileInfo) error { return os.Lchown(filepath.Join(dir, name), owner.UID, -1) })
	if err != nil {
		return err
	}
	// The folder itself comes last, so that the user cannot swap what is in it meanwhile.
	return os.Lchown(dir, owner.UID, -1)
}

// CheckRequirements reports a file of requirements that cannot be read. It needs no pip.
func (in Installation) CheckRequirements(ctx context.Context, env *module.Env) error {
	_, err := readRequirements(ctx, env, in.Requirements, in.dir())
	return err
}
