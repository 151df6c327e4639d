// Package decrypt opens what is kept encrypted in files: the armoured messages of the gpg and age renderers,
// the entries of pass, and files of sops. It also makes such messages, for --encrypt and --rekey.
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
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/render"
)

// cipher is one kind of encryption. Its keys are in the setting NAME_keydir, by default NAMEkeys beside the config.
type cipher struct {
	armour string // as in -----BEGIN armour-----
	open   func(ctx context.Context, env *module.Env, keydir, ciphertext string) (string, error)
	// sealer reads the recipients in NAME_recipients, or without any takes the keys in keydir.
	sealer func(env *module.Env, keydir string, recipients []string) (sealer, error)
}

func (c cipher) ends() (begin, end string) {
	return "-----BEGIN " + c.armour + "-----", "-----END " + c.armour + "-----"
}

var ciphers = map[string]cipher{
	"gpg": {armour: "PGP MESSAGE", open: openGPG, sealer: newGPGSealer},
	"age": {armour: "AGE ENCRYPTED FILE", open: openAge, sealer: newAgeSealer},
}

func cipherNames() []string { return slices.Sorted(maps.Keys(ciphers)) }

func init() {
	for _, name := range Names() {
		render.RegisterStage(name, func(ctx context.Context, env *module.Env, source render.Source, input data.Value, _ string) (data.Value, error) {
			text, beforeParsing := input.(string)
			if !beforeParsing || name == passName {
				return Value(ctx, env, name, input)
			}
			d := newDecrypter(env, name)
			d.beforeParsing = true
			if message, ok := d.wholeMessage(text); ok && d.withheld && source.SLS != "" {
				return jsonio.Dump(placeholder.Map(message), jsonio.Style{}) // which is YAML too
			}
			return d.text(ctx, text)
		})
	}
}

// Names returns the names of the renderers, sorted.
func Names() []string { return append(cipherNames(), passName) }

// Value decrypts all that is in v, in place where v is a map or list, and notes
// the plain texts in env.Secrets. name is one of [Names].
func Value(ctx context.Context, env *module.Env, name string, v data.Value) (data.Value, error) {
	if name != passName {
		return replaceTexts(ctx, v, newDecrypter(env, name).text)
	}
	store, err := openPassStore(onController(env))
	if err != nil {
		return nil, err
	}
	return replaceTexts(ctx, v, store.text)
}

// onController returns env with the controller's options. While a host's states render, they are the host's.
func onController(env *module.Env) *module.Env {
	master := env.Opts.Map("__master_opts__")
	if !master.Has("config_dir") {
		return env
	}
	controller := *env
	controller.Opts = master
	return &controller
}

func newDecrypter(env *module.Env, name string) decrypter {
	env = onController(env)
	keydir := cmp.Or(hostfs.Expand(env.Opts.Text(name+"_keydir")), filepath.Join(env.Opts.Text("config_dir"), name+"keys"))
	return decrypter{cipher: ciphers[name], name: name, env: env, keydir: keydir, withheld: placeholder.Wanted(env.Opts)}
}

type decrypter struct {
	cipher
	name     string
	env      *module.Env
	keydir   string
	withheld bool // --no-decrypt
	// beforeParsing is set in a pipeline such as gpg|yaml, where one plain text may hold many values.
	beforeParsing bool
}

// replaceTexts puts what replace returns in place of each text in v.
func replaceTexts(ctx context.Context, v data.Value, replace func(context.Context, string) (data.Value, error)) (_ data.Value, err error) {
	switch t := v.(type) {
	case string:
		return replace(ctx, t)
	case *data.List:
		for i, item := range t.Items {
			if t.Items[i], err = replaceTexts(ctx, item, replace); err != nil {
				return nil, fmt.Errorf("%d: %w", i, err)
			}
		}
	case *data.Map:
		for key, inner := range t.All() {
			if inner, err = replaceTexts(ctx, inner, replace); err != nil {
				return nil, fmt.Errorf("%v: %w", key, err)
			}
			t.Set(key, inner)
		}
	}
	return v, nil
}

// wholeMessage returns, packed, what a file holds if that starts and ends as a message does, apart from comments.
func (d decrypter) wholeMessage(text string) (string, bool) {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			kept.WriteString(line)
		}
	}
	begin, end := d.ends()
	message := strings.TrimSpace(kept.String())
	return packed(message), strings.HasPrefix(message, begin) && strings.HasSuffix(message, end)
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
	if d.withheld {
		openedFor(d.env).Store(packed(ciphertext), true)
		return placeholder.For(d.name, packed(ciphertext)), nil
	}
	plain, err := memo.GetWithin(ctx, tableOfRun(d.env), [2]string{d.keydir, ciphertext}, func() (string, error) { return d.open(ctx, d.env, d.keydir, ciphertext) })
	if err != nil {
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

// commandsOf runs programs in the current folder even for a copy of the work tree, since their keys are in no commit.
func commandsOf(env *module.Env) (external.Commands, error) {
	commands, err := external.CommandsOf(env.Opts)
	commands.Move = relocate.Move{}
	return commands, err
}

func tableOfRun(env *module.Env) *memo.Table {
	if env.Secrets == nil {
		return env.Memo
	}
	return env.Secrets.Work()
}
