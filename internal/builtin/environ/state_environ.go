package environ

import (
	"context"
	"os"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("environ.setenv", Setenv{}) }

// Setenv sets environment variables for the commands of later states. Nothing outlasts the run.
type Setenv struct {
	Name  string     `arg:"name,required"`  // The variable, unless value is a map.
	Value data.Value `arg:"value,required"` // Text, False, or a map of variables to those.
	policy
}

func (s Setenv) wanted() (*data.Map, error) {
	if several, ok := s.Value.(*data.Map); ok {
		return s.Resolve(several)
	}
	return s.Resolve(data.NewMap(s.Name, s.Value))
}

// Validate implements [state.Validator].
func (s Setenv) Validate() error {
	_, err := s.wanted()
	return err
}

// Plan implements [state.State].
func (s Setenv) Plan(context.Context, *module.Env) (*state.Plan, error) {
	wanted, err := s.wanted()
	if err != nil {
		return nil, err
	}
	differing := new(data.Map)
	for key, value := range wanted.All() {
		if current, set := os.LookupEnv(data.Str(key)); set && value != current || !set && value != nil {
			differing.Set(key, value)
		}
	}
	p := new(state.Plan)
	if differing.Len() > 0 {
		// Never pending, as in Salt: the host itself has not drifted.
		p.Outcome, p.Changes = state.Succeeded, *differing
		p.Add("set the environment", func(context.Context) error { return assign(differing) })
	}
	return p, nil
}
