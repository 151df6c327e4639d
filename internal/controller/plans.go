package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/roster"
)

// drafts is the hosts' parts of the plan that a job is to save.
type drafts struct {
	mu     sync.Mutex
	byHost map[string]*planfile.Host
}

// takePlan wraps the job's action if a plan is to be saved or applied. One that is applied also names the hosts.
func (r *jobRun) takePlan(ctx context.Context) (err error) {
	act := r.action
	switch {
	case !r.job.SavePlan && r.job.Plan == nil:
		return nil
	case placeholder.Wanted(r.site.Config.Opts):
		return errors.New("a plan pins the real secrets, so it cannot be used with --no-decrypt")
	case r.job.Plan != nil:
		r.action = func(ctx context.Context, h *hostRun) (data.Value, error) { return h.followPlan(ctx, act) }
		r.job.Hosts, err = r.hostsOfPlan(ctx)
		return err
	case !r.function.Is(module.CompilesStates) || r.function.Is(module.TakesBack|module.Offline):
		return errors.New("--save-plan needs a function that applies states, as in: state.apply test=True")
	case !r.asksForDryRun():
		return errors.New("--save-plan needs a dry run: add test=True")
	}
	r.drafts.byHost = map[string]*planfile.Host{}
	r.action = func(ctx context.Context, h *hostRun) (data.Value, error) { return h.draftPlan(ctx, act) }
	return nil
}

// hostsOfPlan returns the hosts that the target matched when the plan was made.
func (r *jobRun) hostsOfPlan(ctx context.Context) ([]*roster.Host, error) {
	plan := r.job.Plan
	ids, target := plan.IDs(), plan.Target
	if len(ids) == 0 {
		return []*roster.Host{}, nil
	}
	if !plan.Hosts[ids[0]].AdHoc {
		target = match.Target{Kind: "list", Expression: strings.Join(ids, ",")}
	}
	hosts, err := roster.Select(ctx, r.Roster, target, false)
	for _, host := range hosts {
		if plan.Hosts[host.ID] == nil {
			return nil, fmt.Errorf("the plan is not for %s, but for %s", host.ID, strings.Join(ids, ", "))
		}
	}
	return hosts, err
}

// planned returns each target's part of the plan that the job is to save, or nil if it saves none.
func (r *jobRun) planned() map[string]*planfile.Host {
	if !r.job.SavePlan {
		return nil
	}
	for _, host := range r.targets {
		if r.drafts.byHost[host.ID] == nil {
			r.drafts.byHost[host.ID] = &planfile.Host{Errors: []string{"the dry run did not reach it"}}
		}
	}
	if len(r.targets) == 1 {
		r.drafts.byHost[r.targets[0].ID].AdHoc = r.byID[r.targets[0].ID] != r.targets[0]
	}
	return r.drafts.byHost
}

func (h *hostRun) draftPlan(ctx context.Context, act action) (data.Value, error) {
	h.plan = h.newHostPlan(nil)
	value, err := act(ctx, h)
	if err == nil && h.plan.now.Forecasts == nil {
		err = errors.New(h.job.Function + " cannot be saved as a plan")
	}
	draft := &planfile.Host{Errors: h.messages(errors.Join(err, h.grainErr()))}
	if draft.Errors == nil {
		draft = h.plan.draft(value)
	}
	h.drafts.mu.Lock()
	defer h.drafts.mu.Unlock()
	h.drafts.byHost[h.host.ID] = draft
	return value, err
}

func (h *hostRun) followPlan(ctx context.Context, act action) (value data.Value, err error) {
	saved := h.job.Plan.Hosts[h.host.ID]
	switch h.plan = h.newHostPlan(&saved.Pins); {
	case saved.Errors != nil:
		err = fmt.Errorf("nothing was planned for it: %s", saved.Errors[0])
	case saved.Address != h.plan.now.Address:
		err = errors.New("its address or port in the roster is not the one that was planned")
	default:
		value, err = act(ctx, h)
	}
	// A cut link leaves open what has happened.
	if err == nil || value != nil || failureStatus(err) == Unreachable || h.plan.sent && (ctx.Err() != nil || h.conn.session.Err() != nil) {
		return value, err
	}
	return "Refused, and nothing was changed:\n" + strings.Join(h.messages(err), "\n"), err
}
