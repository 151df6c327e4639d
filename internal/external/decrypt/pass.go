package decrypt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
)

const passName = "pass"

// passStore is the pass renderer, which replaces the name of an entry by its content.
type passStore struct {
	env       *module.Env
	dir, home string
	// With a prefix, only the texts that start with it are names. Without one, any text may be.
	prefix  string
	lenient bool // a text that names no entry stays as it is
}

func openPassStore(env *module.Env) (passStore, error) {
	s := passStore{
		env: env, prefix: env.Opts.Text("pass_variable_prefix"), home: hostfs.Expand(env.Opts.Text("pass_gnupghome")),
		dir: hostfs.Expand(cmp.Or(env.Opts.Text("pass_dir"), os.Getenv("PASSWORD_STORE_DIR"), "~/.password-store")),
	}
	s.dir = relocate.Of(env.Opts).IfCommitted(s.dir)
	strict := env.Opts.Get("pass_strict_fetch")
	s.lenient = s.prefix == "" || strict == false
	switch {
	case data.Truth(strict) && s.prefix == "":
		return s, errors.New("pass_strict_fetch needs pass_variable_prefix, to tell the names of entries from other text")
	case !hostfs.IsDir(s.dir) && !placeholder.Wanted(env.Opts):
		return s, fmt.Errorf("pass has no store in %s; the setting is pass_dir", s.dir)
	}
	return s, nil
}

func (s passStore) text(ctx context.Context, text string) (data.Value, error) {
	name, marked := strings.CutPrefix(text, s.prefix)
	if !marked {
		return text, nil
	}
	name = strings.Trim(strings.TrimSpace(name), "/")
	ciphertext, found, err := s.entry(name)
	switch {
	case err != nil:
		return nil, err
	case placeholder.Wanted(s.env.Opts) && (found || s.prefix != "" && !hostfs.IsDir(s.dir)):
		return placeholder.For(passName, name, ciphertext), nil
	case found:
		return s.show(ctx, name)
	case !s.lenient:
		return nil, fmt.Errorf("pass has no entry %s in %s", name, s.dir)
	case s.prefix != "" || strings.Contains(name, "/") && filepath.IsLocal(name) && hostfs.IsDir(filepath.Join(s.dir, filepath.Dir(name))):
		s.env.Log.Warn("pass has no entry " + name + ", so that text is left as it is")
	}
	return text, nil
}

// entry looks at the store itself: pass exits alike for a missing entry and a missing key, and lists a folder as if it were an entry.
func (s passStore) entry(name string) (ciphertext string, found bool, err error) {
	if !filepath.IsLocal(name) {
		return "", false, nil
	}
	content, err := os.ReadFile(filepath.Join(s.dir, name+".gpg"))
	if errors.Is(err, fs.ErrPermission) {
		return "", false, err
	}
	return string(content), err == nil, nil // most other texts are not even file names
}

func (s passStore) show(ctx context.Context, name string) (string, error) {
	type key struct{ dir, name string }
	plain, err := memo.GetWithin(ctx, tableOfRun(s.env), key{s.dir, name}, func() (string, error) {
		commands, err := commandsOf(s.env)
		if err != nil {
			return "", err
		}
		command := shell.Command{Argv: []string{"pass", "show", "--", name}, Env: []string{"PASSWORD_STORE_DIR=" + s.dir}}
		if s.home != "" {
			command.Env = append(command.Env, "GNUPGHOME="+s.home)
		}
		gpgTurns <- struct{}{}
		defer func() { <-gpgTurns }()
		return commands.Output(ctx, "pass", command)
	})
	if err != nil {
		return "", fmt.Errorf("cannot read the entry %s: %w", name, err)
	}
	if plain = strings.TrimRight(plain, "\r\n"); plain == "" {
		return "", fmt.Errorf("the entry %s of pass is empty", name)
	}
	s.env.Secrets.Add(plain)
	return plain, nil
}
