package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// mineQuery is one call of mine.get.
type mineQuery struct {
	mine.Get
	asker string
	// fromHost says that a host asks, and not the operator's templates. It gets only what the others offer.
	fromHost bool
	target   match.Target
}

// mineAnswer is what came of asking one host.
type mineAnswer struct {
	given bool // false if the target does not pick the host, or it has no such mine function
	value data.Value
	err   error
	// offered is the names that a host which was picked does have. It is not nil for such a host.
	offered []string
}

// fillingMine marks the context in which a host's pillar is compiled to find
// its mine functions. The mine is empty there, or it would wait for itself.
type fillingMine struct{}

// callMine answers the functions that a host may ask the controller for.
func (r *jobRun) callMine(ctx context.Context, asker, name string, args arg.List, fromHost bool) (data.Value, error) {
	if _, isGet := module.Lookup(name).Defaults.(mine.Get); isGet {
		return r.mineGet(ctx, asker, args, fromHost)
	}
	return nil, r.changeMine(ctx, asker, args)
}

// mineGet fails by default if any host cannot answer: a list with a host missing would be a wrong result.
func (r *jobRun) mineGet(ctx context.Context, asker string, args arg.List, fromHost bool) (data.Value, error) {
	q := mineQuery{Get: mine.Defaults, asker: asker, fromHost: fromHost}
	if _, err := arg.Bind(&q.Get, args); err != nil {
		return nil, fmt.Errorf("mine.get: %w", err)
	}
	found := new(data.Map)
	if ctx.Value(fillingMine{}) != nil {
		return found, nil
	}
	ctx = context.WithValue(ctx, fillingMine{}, true)
	hosts, undecided, err := r.mineHosts(ctx, &q)
	if err != nil {
		return nil, fmt.Errorf("mine.get: %w", err)
	}
	hosts = slices.DeleteFunc(hosts, func(host *roster.Host) bool { return host.ID == asker && q.ExcludeSelf })
	var answers sync.Map
	if err := r.forOthersToo(ctx, func(ctx context.Context) {
		r.forEach(hosts, func(host *roster.Host) {
			answers.Store(host, r.answerOf(ctx, host, q, undecided[host]))
		})
	}); err != nil {
		return nil, fmt.Errorf("mine.get: %w", err)
	}
	var errs []error
	var offered []string
	picked := false
	for _, host := range hosts {
		stored, _ := answers.Load(host)
		answer := stored.(mineAnswer)
		if answer.given {
			found.Set(host.ID, data.Clone(answer.value))
		}
		errs, offered, picked = append(errs, q.fault(host, answer.err)), append(offered, answer.offered...), picked || answer.offered != nil
	}
	if picked && found.Len() == 0 {
		errs = append(errs, q.slip(offered))
	}
	return orError(found, errors.Join(errs...))
}

// slip is the error for a name that no host offers, and that is all but one which some do.
func (q mineQuery) slip(offered []string) error {
	if !q.fromHost {
		offered = append(offered, slices.DeleteFunc(module.Names(), func(name string) bool { return !onlyReads(name) })...)
	}
	if meant := diag.Slip(q.Function, offered); meant != "" {
		return fmt.Errorf("mine.get: no matching host offers %q (did you mean %q?)", q.Function, meant)
	}
	return nil
}

// fault does not wrap the cause, for it is not the asker that is unreachable.
// A host is not told the cause, which may quote another host's pillar.
func (q mineQuery) fault(host *roster.Host, cause error) error {
	if cause == nil {
		return nil
	}
	message := fmt.Sprintf("mine.get: %s gave no answer for %s", host.ID, q.Function)
	if errors.Is(cause, snapshot.ErrOffline) { // it quotes nothing
		return fmt.Errorf("%s: %w", message, cause)
	}
	if q.fromHost && !errors.Is(cause, errUndeclared) {
		return errors.New(message + ": run mine.get from the command line to see why")
	}
	return errors.New(message + ": " + cause.Error())
}

var errUndeclared = errors.New("a file template may ask only for what is in mine_functions")

// mineHosts sets the query's target, and returns the hosts that it may pick. For the undecided ones that depends on their own grains.
func (r *jobRun) mineHosts(ctx context.Context, q *mineQuery) (hosts []*roster.Host, undecided map[*roster.Host]bool, err error) {
	opts := r.site.Config.Opts
	if q.Roster != "" && q.Roster != opts.Text("roster") {
		return nil, nil, fmt.Errorf("xssh asks the run's own roster, and cannot switch to %q", q.Roster)
	}
	var words []string
	if err := arg.Decode(&words, q.Target); err != nil {
		return nil, nil, fmt.Errorf("the target %w", err)
	}
	q.target = match.Target{Kind: q.TargetType, Expression: strings.Join(words, ",")}
	if r.site.Config.Masterless {
		hosts, err = r.ownMineHost(ctx, q.target)
		return hosts, nil, err
	}
	undecided = map[*roster.Host]bool{}
	if !q.target.NeedsPillar() && match.Validate(q.target.Kind, q.target.Expression, opts) == nil {
		for _, host := range r.Roster.Hosts {
			subject := match.Subject{Target: host.Target(nil), Opts: opts, MoreGrains: true}
			subject.Grains, subject.GroupsUnknown = host.Grains(), host.Err != nil
			picked, err := match.Matches(q.target.Kind, q.target.Expression, subject)
			if err != nil && !errors.Is(err, match.ErrUndecided) {
				return nil, nil, err
			}
			if undecided[host] = err != nil; picked || err != nil {
				hosts = append(hosts, host)
			}
		}
		if !opts.Map("ssh_list_nodegroups").Has(q.target.Expression) {
			return hosts, undecided, nil
		}
	}
	// The roster knows these lists, and how to say what is wrong with a target.
	hosts, err = roster.Match(r.Roster, q.target)
	return hosts, nil, err
}

func (r *jobRun) ownMineHost(ctx context.Context, target match.Target) ([]*roster.Host, error) {
	h := r.newHostRun(r.targets[0])
	defer h.disconnect()
	h.reported = r.mineOf(h.host).reported
	env, err := h.functionEnv(ctx, scope{}, target.NeedsPillar())
	if err != nil {
		return nil, err
	}
	picked, err := match.Matches(target.Kind, target.Expression, match.Subject{Target: env.top.Target, Pillar: env.top.Pillar, Opts: env.top.Opts})
	if !picked {
		return nil, err
	}
	return slices.Clone(r.targets), nil
}
