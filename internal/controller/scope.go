package controller

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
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
