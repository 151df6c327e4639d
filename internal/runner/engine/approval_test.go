package engine

import (
	"context"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// lamp is a state that lights the grain of its name.
type lamp struct {
	Name string `arg:"name"`
	Also string `arg:"also"` // a grain that this puts out
}

func (s lamp) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	if env.Grains.Get(s.Name) != true {
		p.Add("light "+s.Name, func(context.Context) error {
			env.Grains.Update(data.NewMap(s.Name, true, s.Also, false))
			return nil
		}).Reports("lit", s.Name)
	}
	return p, nil
}

func init() {
	state.Register("lamp.lit", lamp{})
	state.Register("lamp.installed", lamp{}, state.FarReaching)
}

// The first state is planned to change, and upsets "hall", which was planned as unchanged.
func TestWhatAccountsForAnUnplannedChange(t *testing.T) {
	for text, want := range map[string]outcome.Verdict{
		"porch: {lamp.lit: [also: hall]}\nhall: lamp.lit":                                        outcome.Failed,
		"porch: {lamp.lit: [also: hall]}\nhall: {lamp.lit: [retry: {attempts: 2, interval: 0}]}": outcome.Failed,
		"porch: {lamp.lit: [also: hall]}\nhall: {lamp.lit: [parallel: true]}":                    outcome.Failed,
		"porch: {lamp.lit: [also: hall]}\nidle: KEEP\nhall: {lamp.lit: [require: [idle]]}":       outcome.Failed,
		"porch: {lamp.lit: [also: hall]}\nhall: {lamp.lit: [require: [porch]]}":                  outcome.Changed,
		"porch: {lamp.installed: [also: hall]}\nhall: lamp.lit":                                  outcome.Changed,
		"porch: {lamp.installed: [test: true]}\ndoor: {lamp.lit: [also: hall]}\nhall: lamp.lit":  outcome.Failed,
		"hall: lamp.lit\nporch: {lamp.installed: [also: hall]}":                                  outcome.Clean,
	} {
		env, chunks, planned := module.NewEnv(data.Target{Grains: data.NewMap("hall", true)}), chunksOf(t, text), new(data.Map)
		testkit.Check(t, Run(t.Context(), dryCopy(env), chunks, Options{Pin: true}, func(event outcome.Event) {
			if event.Return != nil {
				forecast := TakeForecast(event)
				planned.Set(forecast.Key, forecast.Digest)
			}
		}))
		approval, err := Verify(t.Context(), env, chunks, Options{}, planned)
		testkit.Check(t, err)
		var got outcome.Verdict
		testkit.Check(t, Run(t.Context(), env, chunks, Options{Approval: approval}, func(event outcome.Event) {
			if event.Return.Text("__id__") == "hall" {
				got = outcome.VerdictOf(event.Return)
			}
		}))
		if lit := env.Grains.Get("hall") == true; got != want || lit != (want == outcome.Changed) {
			t.Errorf("%s\nhall is %s, and lit is %v", text, got, lit)
		}
	}
}
