package locale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("locale.list_avail", module.ReadsHost, struct{}{}, listAvailable)
	module.Register("locale.avail", module.ReadsHost, localeArgs{}, available)
	module.Register("locale.get_locale", module.ReadsHost, struct{}{}, getLocale)
	module.Register("locale.set_locale", module.ChangesHost, localeArgs{}, setLocale)
	module.Register("locale.gen_locale", module.ChangesHost, localeArgs{}, generate)
}

// Name is a locale, language_TERRITORY.codeset@modifier, perhaps followed by a character map.
type Name string

// Decode implements [arg.Decoder].
func (n *Name) Decode(v data.Value) error {
	text, _ := v.(string)
	foreign := func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && !strings.ContainsRune("0123456789_.@- ", r)
	}
	if text == "" || text[0] < 'A' || strings.ContainsFunc(text, foreign) {
		return fmt.Errorf("must be a locale such as en_US.UTF-8, not %s", data.Repr(v))
	}
	*n = Name(text)
	return nil
}

func (n Name) parts() (language, codeset, modifier, charmap string) {
	rest, charmap, _ := strings.Cut(string(n), " ")
	if at := strings.Index(rest, "@"); at >= 0 {
		rest, modifier = rest[:at], rest[at:]
	}
	language, codeset, _ = strings.Cut(rest, ".")
	return language, codeset, modifier, charmap
}

// same reports whether two names mean one locale, as en_US.UTF-8 and en_US.utf8 do.
func (n Name) same(other string) bool {
	plain := func(n Name) string {
		language, codeset, modifier, _ := n.parts()
		return language + "." + strings.ReplaceAll(codeset, "-", "") + modifier
	}
	return strings.EqualFold(plain(n), plain(Name(other)))
}

func (n Name) available(ctx context.Context) (bool, error) {
	names, err := listAvailable(ctx, nil, struct{}{})
	return slices.ContainsFunc(names, n.same), err
}

// generatedList returns the file that tells locale-gen what to generate.
func generatedList(env *module.Env) string { return env.SystemPath("/etc/locale.gen") }

// PlanGenerate returns the steps that make the locale available.
func (n Name) PlanGenerate(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	if there, err := n.available(ctx); there || err != nil {
		return p, err
	}
	language, codeset, modifier, charmap := n.parts()
	if !hostfs.IsFile(env.SystemPath("/usr/share/i18n/locales/") + language + modifier) {
		return nil, state.Lacks("the host has no source for the locale %s", n)
	}
	name, _, _ := strings.Cut(string(n), " ")
	charmap = cmp.Or(charmap, codeset)
	supported, err := hostfs.ReadIfAny(env.SystemPath("/usr/share/i18n/SUPPORTED"))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(supported, "\n")
	if at := slices.IndexFunc(lines, n.same); at >= 0 {
		name, charmap, _ = strings.Cut(strings.TrimSpace(lines[at]), " ")
	} else if !hostfs.IsFile(env.SystemPath("/usr/share/i18n/charmaps/")+charmap+".gz") && !hostfs.IsFile(env.SystemPath("/usr/share/i18n/charmaps/")+charmap) {
		return nil, fmt.Errorf("the locale %s names no character set that the host has", n)
	}

	argv := []string{"localedef", "-i", language + modifier, "-f", charmap, name}
	list := generatedList(env)
	if hostfs.IsFile(list) && shell.Which("locale-gen") != "" {
		before, err := hostfs.ReadIfAny(list)
		if err != nil {
			return nil, err
		}
		p.WriteFile(list, before, textedit.Enable(before, name+" "+charmap), atomicfile.Options{})
		if argv = []string{"locale-gen"}; env.Grains.Text("os_family") == "Debian" {
			argv = append(argv, "--keep-existing")
		}
	}
	p.Add("generate the locale "+name, func(ctx context.Context) error {
		if _, err := shell.Output(ctx, argv...); err != nil {
			return err
		}
		there, err := n.available(ctx)
		if err == nil && !there {
			err = errors.New(argv[0] + " succeeded, but the locale is still missing")
		}
		return err
	}).Reports("locale", string(n))
	return p, nil
}

// listAvailable returns the locales that the host has.
func listAvailable(ctx context.Context, _ *module.Env, _ struct{}) ([]string, error) {
	printed, err := shell.Output(ctx, "locale", "-a")
	return strings.Fields(printed), err
}

// getLocale returns the host's default locale.
func getLocale(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	path, variable := settings(env)
	text, err := hostfs.ReadIfAny(path)
	return valueOf(text, variable), err
}

type localeArgs struct {
	Locale Name `arg:"locale,required"` // The locale, such as en_US.UTF-8.
}

// available reports whether the host has a locale.
func available(ctx context.Context, _ *module.Env, a localeArgs) (bool, error) {
	return a.Locale.available(ctx)
}

// setLocale sets the host's default locale.
func setLocale(ctx context.Context, env *module.Env, a localeArgs) (bool, error) {
	path, _ := settings(env)
	ctx, unlock := hostfs.Lock(ctx, path)
	defer unlock()
	p, err := a.Locale.PlanDefault(env)
	if err != nil {
		return false, err
	}
	err = p.Do(ctx)
	for _, warning := range p.Warnings {
		env.Log.Warn(warning)
	}
	return true, err
}

// generate makes a locale available.
func generate(ctx context.Context, env *module.Env, a localeArgs) (bool, error) {
	ctx, unlock := hostfs.Lock(ctx, generatedList(env))
	defer unlock()
	p, err := a.Locale.PlanGenerate(ctx, env)
	if err == nil {
		err = p.Do(ctx)
	}
	return err == nil || env.AnswerFalse(ctx, err), nil
}
