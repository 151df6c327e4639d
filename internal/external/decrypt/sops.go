package decrypt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/render"
)

const (
	sopsName       = "sops"
	sopsValueStart = "ENC[AES256_GCM,"
)

var sopsTurns = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// sopsTypeOf returns the type of a value that sops has encrypted, such as str or int, or "" for any other value.
func sopsTypeOf(v data.Value) string {
	text, _ := v.(string)
	if !strings.HasPrefix(text, sopsValueStart) || !strings.HasSuffix(text, "]") {
		return ""
	}
	_, kind, _ := strings.Cut(text[:len(text)-1], ",type:")
	return kind
}

func sopsFormatOf(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return "json"
	}
	return "yaml"
}

// parseSops returns a file of sops less its metadata, or nil for any other file.
func parseSops(text string) *data.Map {
	if !strings.Contains(text, sopsValueStart) {
		return nil
	}
	document, err := jsonio.Load("", text)
	if err != nil {
		document, _ = yamlio.Load("", text, yamlio.Salt) // what is no YAML may be a template
	}
	sealed, _ := document.(*data.Map)
	if sopsTypeOf(sealed.Map("sops").Get("mac")) == "" {
		return nil
	}
	sealed.Delete("sops")
	return sealed
}

// Render is [render.Data] for a file that sops may have encrypted. The values of such a file are data, never a template.
func Render(ctx context.Context, env *module.Env, source render.Source) (*render.Document, error) {
	sealed := parseSops(source.Text)
	if sealed == nil {
		return render.Data(ctx, env, source)
	}
	open := openSopsValues
	// This is what sops makes of a file whose extension it does not know, such as .sls.
	if sealed.Len() == 1 && sopsTypeOf(sealed.Get("data")) != "" && sopsFormatOf(source.Text) == "json" {
		open = openSopsWhole
	}
	document, err := open(ctx, env, source, sealed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return document, nil
}

func openSopsWhole(ctx context.Context, env *module.Env, source render.Source, sealed *data.Map) (_ *render.Document, err error) {
	if placeholder.Wanted(env.Opts) {
		return render.DocumentOf(source.Name, placeholder.Map(sealed.Text("data"))), nil
	}
	if source.Text, err = runSops(ctx, env, source.Text, "binary", "binary"); err != nil {
		return nil, err
	}
	document, err := render.Data(render.WithoutExcerpts(ctx), env, source)
	if err != nil {
		return nil, err
	}
	values, _ := document.Value.(*data.Map)
	for key, value := range values.All() {
		if key != "include" {
			env.Secrets.AddAll(value)
		}
	}
	return document, nil
}

func openSopsValues(ctx context.Context, env *module.Env, source render.Source, sealed *data.Map) (*render.Document, error) {
	var plain data.Value
	opener := sopsOpener{env: env, withheld: placeholder.Wanted(env.Opts), format: sopsFormatOf(source.Text)}
	if !opener.withheld {
		// In JSON no text can be taken for a number or a date.
		text, err := runSops(ctx, env, source.Text, opener.format, "json")
		if err != nil {
			return nil, err
		}
		if plain, err = jsonio.Load("", text); err != nil {
			return nil, errors.New("sops printed something that is not JSON")
		}
	}
	value, err := opener.open(sealed, plain)
	return render.DocumentOf(source.Name, value), err
}

type sopsOpener struct {
	env      *module.Env
	withheld bool
	format   string
}

// open replaces the encrypted values in sealed by their counterparts in plain. So the keys keep their lines,
// and only what was encrypted counts as secret.
func (o sopsOpener) open(sealed, plain data.Value) (_ data.Value, err error) {
	switch t := sealed.(type) {
	case *data.Map:
		opened, _ := plain.(*data.Map)
		for key, inner := range t.All() {
			if inner, err = o.open(inner, opened.Get(data.Str(key))); err != nil {
				return nil, fmt.Errorf("%v: %w", key, err)
			}
			t.Set(key, inner)
		}
	case *data.List:
		return o.openList(t, plain)
	case string:
		if kind := sopsTypeOf(t); kind != "" {
			return o.openValue(t, kind, plain)
		}
	}
	return sealed, nil
}

func (o sopsOpener) openList(sealed *data.List, plain data.Value) (data.Value, error) {
	opened, _ := data.Items(plain)
	list := new(data.List)
	for _, item := range sealed.Items {
		if sopsTypeOf(item) == "comment" {
			continue
		}
		var counterpart data.Value
		if len(opened) > 0 {
			counterpart, opened = opened[0], opened[1:]
		}
		item, err := o.open(item, counterpart)
		if err != nil {
			return nil, fmt.Errorf("%d: %w", len(list.Items), err)
		}
		list.Append(item)
	}
	if len(opened) > 0 {
		return nil, errors.New("sops gave more items than the list has")
	}
	return list, nil
}

func (o sopsOpener) openValue(ciphertext, kind string, plain data.Value) (data.Value, error) {
	switch {
	case o.withheld && (kind == "int" || kind == "float"):
		plain = placeholder.Number(ciphertext)
	case o.withheld:
		plain = placeholder.For(sopsName, ciphertext)
	case plain == nil:
		return nil, errors.New("sops gave no value for it")
	default:
		o.env.Secrets.AddAll(plain)
	}
	// sops prints 1.0 as 1. In a JSON file it calls every number a float, though, a port too.
	if whole, ok := plain.(int64); ok && kind == "float" && o.format == "yaml" {
		return float64(whole), nil
	}
	return plain, nil
}

// runSops decrypts a file's text, which need not lie on the disk.
func runSops(ctx context.Context, env *module.Env, text, inputType, outputType string) (string, error) {
	type key string
	return memo.GetWithin(ctx, tableOfRun(env), key(text), func() (string, error) {
		commands, err := commandsOf(env)
		if err != nil {
			return "", err
		}
		command := shell.Command{
			Argv:  []string{"sops", "--decrypt", "--input-type", inputType, "--output-type", outputType, "/dev/stdin"},
			Stdin: strings.NewReader(text),
		}
		// sops may well have the key itself, so a fault here matters only if it has not.
		identities, keyErr := identitiesIn(env, newDecrypter(env, "age").keydir)
		if keys := os.Getenv("SOPS_AGE_KEY"); keyErr == nil {
			for _, identity := range identities {
				keys += fmt.Sprintf("\n%s", identity)
			}
			command.Env = []string{"SOPS_AGE_KEY=" + strings.TrimSpace(keys)}
		}
		sopsTurns <- struct{}{}
		defer func() { <-sopsTurns }()
		plain, err := commands.Output(ctx, "sops", command)
		if err != nil && keyErr != nil && env.Opts.Text("age_keydir") != "" {
			err = fmt.Errorf("%w (and age_keydir gave it no key: %w)", err, keyErr)
		}
		return plain, err
	})
}
