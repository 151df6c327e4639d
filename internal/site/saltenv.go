package site

import (
	"cmp"
	"fmt"

	"github.com/xssh/xssh/data"
)

// environments is what the config says about every host's saltenv and pillarenv.
type environments struct {
	Saltenv     string `arg:"saltenv"`
	Pillarenv   string `arg:"pillarenv"`
	FromSaltenv bool   `arg:"pillarenv_from_saltenv"`
	Locked      bool   `arg:"lock_saltenv"`
}

// Environments returns the saltenv and pillarenv of a host with these minion_opts.
func (s *Site) Environments(minionOpts *data.Map) (saltenv, pillarenv string) {
	saltenv = cmp.Or(minionOpts.Text("saltenv"), minionOpts.Text("environment"), s.envs.Saltenv)
	pillarenv = cmp.Or(minionOpts.Text("pillarenv"), s.envs.Pillarenv)
	if s.envs.FromSaltenv {
		pillarenv = cmp.Or(pillarenv, saltenv)
	}
	return saltenv, pillarenv
}

// ChooseSaltenv moves a target to another environment, as saltenv= does.
func (s *Site) ChooseSaltenv(t *data.Target, saltenv string) error {
	if s.envs.Locked && saltenv != t.Saltenv {
		return fmt.Errorf("lock_saltenv is set, so saltenv cannot be changed to %s", saltenv)
	}
	if t.Saltenv = saltenv; s.envs.FromSaltenv {
		t.Pillarenv = saltenv
	}
	return nil
}
