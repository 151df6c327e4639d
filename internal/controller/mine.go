package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// hostMine is one host's answers. It is asked for all of its mine functions at once.
type hostMine struct {
	mu       sync.Mutex
	err      error
	declared *data.Map // nil until it has been asked
	answers  map[string]mineAnswer
}

type mineAnswer struct {
	value data.Value
	err   error
}

// fillingMine marks the context in which a host's pillar is compiled to find
// its mine functions. The mine is empty there, or it would wait for itself.
type fillingMine struct{}

// mineGet fails if any host cannot answer: a list with a host missing would be a wrong result.
// What a host itself asks for, as opposed to the operator's templates, must be in mine_functions.
func (r *jobRun) mineGet(ctx context.Context, asker string, args arg.List, fromHost bool) (data.Value, error) {
	a := mine.Defaults
	if _, err := arg.Bind(&a, args); err != nil {
		return nil, fmt.Errorf("mine.get: %w", err)
	}
	found := new(data.Map)
	if ctx.Value(fillingMine{}) != nil {
		return found, nil
	}
	hosts, err := r.mineHosts(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("mine.get: %w", err)
	}
	var answers sync.Map
	r.forEach(hosts, func(host *roster.Host) {
		if host.ID == asker && a.ExcludeSelf {
			return
		}
		if answer, ok := r.askMine(ctx, host, a.Function, fromHost); ok {
			answers.Store(host, answer)
		}
	})
	var faults []error
	for _, host := range hosts {
		if stored, ok := answers.Load(host); ok {
			answer := stored.(mineAnswer)
			found.Set(host.ID, data.Clone(answer.value))
			faults = append(faults, mineFault(host, a.Function, answer.err, fromHost))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return found, nil
}

// mineFault does not wrap the cause, for it is not the asker that is unreachable.
// A host is not told the cause, which may quote another host's pillar.
func mineFault(host *roster.Host, function string, cause error, fromHost bool) error {
	if cause == nil {
		return nil
	}
	message := fmt.Sprintf("mine.get: %s gave no answer for %s", host.ID, function)
	if fromHost && !errors.Is(cause, errUndeclared) {
		return errors.New(message + ": run mine.get from the command line to see why")
	}
	return errors.New(message + ": " + cause.Error())
}

var errUndeclared = errors.New("a file template may ask only for what is in mine_functions")

func (r *jobRun) mineHosts(ctx context.Context, a mine.Get) ([]*roster.Host, error) {
	if r.job.Offline {
		return nil, errors.New("it needs the hosts, and the run is --offline")
	}
	if a.Roster != "" && a.Roster != r.site.Config.Opts.Text("roster") {
		return nil, fmt.Errorf("xssh asks the run's own roster, and cannot switch to %q", a.Roster)
	}
	var words []string
	if err := arg.Decode(&words, a.Target); err != nil {
		return nil, fmt.Errorf("the target %w", err)
	}
	target := match.Target{Kind: a.TargetType, Expression: strings.Join(words, ",")}
	if !r.site.Config.Masterless {
		return roster.Match(r.Roster, target)
	}
	h := r.newHostRun(r.targets[0])
	defer h.disconnect()
	env, err := h.functionEnv(context.WithValue(ctx, fillingMine{}, true), scope{}, target.NeedsPillar())
	if err != nil {
		return nil, err
	}
	picked, err := match.Matches(target.Kind, target.Expression, match.Subject{Target: env.top.Target, Pillar: env.top.Pillar, Opts: env.top.Opts})
	if !picked {
		return nil, err
	}
	return r.targets, nil
}

// askMine reports false if the host has no such mine function.
func (r *jobRun) askMine(ctx context.Context, host *roster.Host, name string, fromHost bool) (mineAnswer, bool) {
	m, _ := memo.Get(&r.mines, host, func() (*hostMine, error) { return &hostMine{answers: map[string]mineAnswer{}}, nil })
	m.mu.Lock()
	defer m.mu.Unlock()
	f := module.Lookup(name)
	harmless := f != nil && (f.Reach == module.Pure || f.Reach == module.ReadsHost)
	_, answered := m.answers[name]
	if m.err == nil && (m.declared == nil || !answered && harmless && !fromHost) {
		var extra []data.Value
		if harmless && !fromHost {
			extra = []data.Value{name}
		}
		m.err = r.fillMine(context.WithValue(ctx, fillingMine{}, true), host, m, extra)
	}
	switch {
	case m.err != nil:
		return mineAnswer{err: m.err}, true
	case f != nil && !m.declared.Has(name) && fromHost:
		return mineAnswer{err: errUndeclared}, true
	}
	answer, ok := m.answers[name]
	return answer, ok
}

func (r *jobRun) fillMine(ctx context.Context, host *roster.Host, m *hostMine, extra []data.Value) error {
	h := r.newHostRun(host)
	defer h.disconnect()
	env, err := h.functionEnv(ctx, scope{}, true)
	if err != nil {
		return err
	}
	var fromPillar arg.Pairs
	if err := fromPillar.Decode(env.sls.Pillar.Get("mine_functions")); err != nil {
		return fmt.Errorf("the pillar's mine_functions %w", err)
	}
	m.declared = r.settings.MineFunctions.Copy()
	m.declared.Update(fromPillar.Map)
	m.declared.Update(host.MineFunctions())
	for _, key := range append(m.declared.Keys(), extra...) {
		name := data.Str(key)
		if _, done := m.answers[name]; done {
			continue
		}
		function, args, err := mineCall(name, data.Clone(m.declared.Get(key)))
		var value data.Value
		if err == nil {
			value, err = env.sls.Call(ctx, function, module.AsTyped(function, args))
		}
		m.answers[name] = mineAnswer{value: resolveLazy(value), err: err}
	}
	return h.grainErr()
}

// mineCall reads an entry of mine_functions: a map of keywords, or a list of
// arguments and such maps. The keyword mine_function makes the name an alias.
func mineCall(name string, entry data.Value) (string, arg.List, error) {
	args := arg.List{Keywords: new(data.Map)}
	items, isList := data.Items(entry)
	if !isList && entry != nil {
		items = []data.Value{entry}
	}
	for _, item := range items {
		if keywords, ok := item.(*data.Map); ok {
			args.Keywords.Update(keywords)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	if args.Keywords.Has("allow_tgt") {
		return "", args, errors.New("xssh does not support allow_tgt in mine_functions")
	}
	if function := args.Keywords.Text("mine_function"); args.Keywords.Delete("mine_function") {
		name = function
	}
	return name, args, nil
}
