package locale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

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
