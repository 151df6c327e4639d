package controller

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// scope is the arguments that change what a host's templates see.
type scope struct {
	Pillar    *data.Map           `arg:"pillar,keyword"`    // Data to merge over the pillar.
	Saltenv   arg.Opt[string]     `arg:"saltenv,keyword"`   // The environment to take files from.
	Pillarenv arg.Opt[data.Value] `arg:"pillarenv,keyword"` // The only environment to take pillar from.
	_         struct{}            `unsupported:"pillar_enc,localconfig"`
}

func (s scope) applyTo(t data.Target, in *site.Site) (data.Target, error) {
	if s.Saltenv.Set {
		if err := in.ChooseSaltenv(&t, s.Saltenv.Value); err != nil {
			return t, err
		}
	}
	if s.Pillarenv.Set {
		t.Pillarenv = ""
		return t, arg.Decode(&t.Pillarenv, s.Pillarenv.Value)
	}
	return t, nil
}

// takeScope removes the arguments by which a pillar function asks for another pillar.
func takeScope(name string, args arg.List) (scope, arg.List, error) {
	var s scope
	function := module.Lookup(name)
	if !function.Is(module.OtherPillar) {
		return s, args, nil
	}
	own := arg.SpecOf(reflect.TypeOf(function.Defaults)).Params
	taken := new(data.Map)
	args.Keywords = args.Keywords.Copy()
	for _, key := range []string{"pillar", "pillar_enc", "pillarenv", "saltenv"} {
		// An argument that the function cannot do without is its own.
		required := slices.ContainsFunc(own, func(p arg.Param) bool { return p.Name == key && p.Required })
		if value, ok := args.Keywords.Lookup(key); ok && !required {
			taken.Set(key, value)
			args.Keywords.Delete(key)
		}
	}
	if _, err := arg.Bind(&s, arg.List{Keywords: taken}); err != nil {
		return s, args, fmt.Errorf("%s: %w", name, err)
	}
	return s, args, nil
}
