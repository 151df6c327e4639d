package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("salt.wait_for_event", WaitForEvent{EventID: "id", Timeout: 300, Node: "master"}, state.Orchestrates)
}

// WaitForEvent waits until hosts have restarted since their last step, and answer again. xssh has no event bus, so any other event is refused.
type WaitForEvent struct {
	Name    string          `arg:"name,required"`    // The event: salt/minion/*/start, with a glob or an id for the star.
	IDs     []string        `arg:"id_list,required"` // The hosts to wait for.
	EventID string          `arg:"event_id"`         // Must be id.
	Timeout saltrun.Seconds `arg:"timeout"`          // The seconds after which the step fails.
	Node    string          `arg:"node"`             // Must be master.
}

// Validate implements [state.Validator].
func (s WaitForEvent) Validate() error {
	pattern, ofMinion := strings.CutPrefix(s.Name, "salt/minion/")
	pattern, isStart := strings.CutSuffix(pattern, "/start")
	if s.Name == "minion_start" {
		pattern, ofMinion, isStart = "*", true, true
	}
	switch {
	case !ofMinion || !isStart:
		return fmt.Errorf("xssh has no event bus, so it cannot wait for the event %q, only for salt/minion/*/start", s.Name)
	case s.Timeout == 0:
		return errors.New("timeout must be above 0")
	case s.EventID != "id" || s.Node != "master":
		return errors.New("to wait for hosts to start, event_id must be id and node must be master")
	}
	for _, id := range s.IDs {
		if !glob.Match(pattern, id) {
			return fmt.Errorf("the event %q is never the start of %s, which is in id_list", s.Name, id)
		}
	}
	return nil
}

func (WaitForEvent) check(context.Context, *saltrun.Env) error { return nil }

func (s WaitForEvent) aim() targeting { return targeting{Target: s.IDs, Kind: "list"} }

// Plan implements [state.State].
func (s WaitForEvent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return plan(ctx, env.Test, "wait for the hosts to restart", func(a attempt, p *state.Plan) error {
		if len(s.IDs) == 0 {
			p.Comment = "There is no host to wait for"
			return nil
		}
		hosts, err := a.pick(s.aim())
		for _, host := range hosts {
			err = errors.Join(err, host.Err)
		}
		if err != nil {
			return err
		}
		if env.Test {
			p.Outcome, p.Comment = state.Pending, "Would wait for the restart of "+strings.Join(s.IDs, ", ")
			p.Changes.Set("pending", p.Comment)
			return nil
		}
		step := a.env.StepID(a.id)
		a.env.Journal.Begin(step, s.IDs)
		results := make([]controller.Result, len(hosts))
		var waits sync.WaitGroup
		for i, host := range hosts {
			waits.Go(func() {
				a.env.Journal.Busy(step, host.ID, "wait for its restart")
				results[i] = a.env.Fleet.Opened().AwaitRestart(a.jobs, host, s.Timeout.Duration())
				a.env.Journal.HostDone(step, results[i])
			})
		}
		waits.Wait()
		a.record(results)
		ids := idsByStatus(results)
		lines := []string{naming(ids, "It saw the restart of", controller.OK)}
		for _, result := range results {
			if result.Status != controller.OK {
				p.Outcome, lines = state.Failed, append(lines, result.ID+": "+strings.Join(result.Errors, "; "))
			}
		}
		if p.Comment = strings.TrimSpace(strings.Join(lines, "\n")); ids[controller.OK] != nil {
			p.Changes.Set("minions_seen", ids[controller.OK])
		}
		return nil
	})
}
