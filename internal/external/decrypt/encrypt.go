package decrypt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module"
)

// sealer encrypts for a set of recipients.
type sealer interface {
	seal(ctx context.Context, plain string) (armoured string, err error)
	// servesAll reports whether it is plausible that no recipient of a message is missing from the set.
	servesAll(ciphertext string) bool
}

// recipients returns the setting NAME_recipients.
func (d decrypter) recipients() ([]string, error) {
	var named []string
	if err := arg.Decode(&named, d.env.Opts.Get(d.name+"_recipients")); err != nil {
		return nil, fmt.Errorf("%s_recipients %w", d.name, err)
	}
	return named, nil
}

func (d decrypter) ownSealer() (sealer, error) {
	type key string
	return memo.Get(tableOfRun(d.env), key(d.name), func() (sealer, error) {
		named, err := d.recipients()
		if err != nil {
			return nil, err
		}
		return d.sealer(d.env, d.keydir, named)
	})
}

// Encrypter makes new messages.
type Encrypter struct {
	renderer string
	sealer   sealer
}

// NewEncrypter takes the cipher that the config names recipients for, or else one that has keys. age comes before gpg.
func NewEncrypter(env *module.Env) (*Encrypter, error) {
	hasRecipients := func(d decrypter) bool { return data.Truth(env.Opts.Get(d.name + "_recipients")) }
	hasKeys := func(d decrypter) bool {
		_, err := os.Stat(d.keydir)
		return err == nil || env.Opts.Text(d.name+"_keydir") != ""
	}
	for _, suits := range []func(decrypter) bool{hasRecipients, hasKeys} {
		for _, name := range cipherNames() {
			if d := newDecrypter(env, name); suits(d) {
				s, err := d.ownSealer()
				return &Encrypter{name, s}, err
			}
		}
	}
	return nil, errors.New("the config names nobody to encrypt for: set age_recipients or gpg_recipients")
}

// PillarFile returns a whole pillar file that sets the key at a path to a value, encrypted.
func (e *Encrypter) PillarFile(ctx context.Context, path []string, plain string) (string, error) {
	armoured, err := e.sealer.seal(ctx, plain)
	if err != nil {
		return "", err
	}
	lines, indent := []string{"#!jinja|yaml|" + e.renderer}, ""
	for _, key := range path {
		lines, indent = append(lines, indent+yamlKey(key)+":"), indent+"  "
	}
	lines[len(lines)-1] += " |"
	for line := range strings.Lines(armoured) {
		lines = append(lines, strings.TrimRight(indent+line, " \n"))
	}
	return strings.Join(lines, "\n") + "\n", nil
}

// yamlKey quotes a key that YAML would read as something else, and keeps Jinja from seeing a tag in it.
func yamlKey(key string) string {
	parsed, _ := yamlio.Load("", key+": ~", yamlio.Salt)
	if m, _ := parsed.(*data.Map); slices.Equal(m.Keys(), []data.Value{key}) && !strings.Contains(key, "{") {
		return key
	}
	return strings.ReplaceAll(yamlio.DoubleQuoted(key), "{", `\x7B`)
}
