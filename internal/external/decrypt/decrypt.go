// Package decrypt holds the gpg and age renderers, which replace armoured
// ciphertext by its plain text wherever it stands in a value.
//
// Only the controller links it: keys never reach a host.
package decrypt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

// cipher is one kind of encryption. Its keys are in the setting NAME_keydir, by default NAMEkeys beside the config.
type cipher struct {
	armour string // as in -----BEGIN armour-----
	open   func(ctx context.Context, env *module.Env, keydir, ciphertext string) (string, error)
}

func (c cipher) ends() (begin, end string) {
	return "-----BEGIN " + c.armour + "-----", "-----END " + c.armour + "-----"
}

var ciphers = map[string]cipher{
	"gpg": {armour: "PGP MESSAGE", open: openGPG},
	"age": {armour: "AGE ENCRYPTED FILE", open: openAge},
}

func init() {
	for name := range ciphers {
		render.RegisterStage(name, func(ctx context.Context, env *module.Env, _ render.Source, input data.Value, _ string) (data.Value, error) {
			d := newDecrypter(env, name)
			_, d.beforeParsing = input.(string)
			return d.value(ctx, input)
		})
	}
}

// Names returns the names of the renderers, sorted.
func Names() []string { return slices.Sorted(maps.Keys(ciphers)) }

// Value decrypts all that is in v, in place where v is a map or list, and notes
// the plain texts in env.Secrets. name is one of [Names].
func Value(ctx context.Context, env *module.Env, name string, v data.Value) (data.Value, error) {
	return newDecrypter(env, name).value(ctx, v)
}

func newDecrypter(env *module.Env, name string) decrypter {
	// While a host's states render, config_dir is the host's.
	if master := env.Opts.Map("__master_opts__"); master.Has("config_dir") {
		controller := *env
		controller.Opts, env = master, &controller
	}
	keydir := hostfs.Expand(env.Opts.Text(name + "_keydir"))
	return decrypter{cipher: ciphers[name], env: env, keydir: cmp.Or(keydir, filepath.Join(env.Opts.Text("config_dir"), name+"keys"))}
}

type decrypter struct {
	cipher
	env    *module.Env
	keydir string
	// beforeParsing is set in a pipeline such as gpg|yaml, where one plain text may hold many values.
	beforeParsing bool
}

func (d decrypter) value(ctx context.Context, v data.Value) (_ data.Value, err error) {
	switch t := v.(type) {
	case string:
		return d.text(ctx, t)
	case *data.List:
		for i, item := range t.Items {
			if t.Items[i], err = d.value(ctx, item); err != nil {
				return nil, fmt.Errorf("%d: %w", i, err)
			}
		}
	case *data.Map:
		for key, inner := range t.All() {
			if inner, err = d.value(ctx, inner); err != nil {
				return nil, fmt.Errorf("%v: %w", key, err)
			}
			t.Set(key, inner)
		}
	}
	return v, nil
}

func (d decrypter) text(ctx context.Context, text string) (data.Value, error) {
	begin, end := d.ends()
	if !strings.Contains(text, begin) {
		return text, nil
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, begin)
		if out.WriteString(before); !found {
			break
		}
		body, after, closed := strings.Cut(rest, end)
		if !closed {
			return nil, fmt.Errorf("the ciphertext lacks its line %s", end)
		}
		plain, err := d.once(ctx, begin+unfold(body)+end+"\n")
		if err != nil {
			return nil, fmt.Errorf("cannot decrypt with the keys in %s: %w", d.keydir, err)
		}
		out.WriteString(plain)
		text = after
	}
	result := strings.TrimRight(out.String(), "\n")
	if !utf8.ValidString(result) {
		return data.Bytes(result), nil
	}
	return result, nil
}

// unfold restores armour that is indented, or written on one line with \n.
func unfold(body string) string {
	lines := strings.Split(strings.ReplaceAll(body, `\n`, "\n"), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, "\n")
}

func (d decrypter) once(ctx context.Context, ciphertext string) (string, error) {
	table, key := tableOfRun(d.env), [2]string{d.keydir, ciphertext}
	plain, err := memo.Get(table, key, func() (string, error) { return d.open(ctx, d.env, d.keydir, ciphertext) })
	if err != nil {
		if ctx.Err() != nil {
			table.Forget(key)
		}
		return "", err
	}
	// Each host that is given it has it among its own secrets.
	openedFor(d.env).Store(packed(ciphertext), true)
	if d.env.Secrets.Add(plain); d.beforeParsing {
		parsed, _ := yamlio.Load("", plain, yamlio.Salt) // it need not be YAML
		d.env.Secrets.AddAll(parsed)
	}
	return plain, nil
}

func tableOfRun(env *module.Env) *memo.Table {
	if env.Secrets == nil {
		return env.Memo
	}
	return env.Secrets.Work()
}
