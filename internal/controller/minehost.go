package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/controller/minestore"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// hostMine is one host's answers. It is asked for all of its mine functions at once.
type hostMine struct {
	reported *data.Map // its grains at its last mine.update, if it has called that

	mu       sync.Mutex
	grains   *data.Map // nil until a target has needed them
	down     error     // why those cannot be read
	declared *data.Map // nil until it has been asked
	broken   error     // why it cannot be asked
	sent     *data.Map
	answers  map[string]mineAnswer

	warned sync.Map
	once   memo.Table // of what is read from the cache, and put there
}

func (r *jobRun) mineOf(host *roster.Host) *hostMine {
	m, _ := r.mines.LoadOrStore(host.ID, new(hostMine))
	return m.(*hostMine)
}

// onlyReads reports whether the operator's templates may ask for a function that is not in mine_functions.
func onlyReads(name string) bool {
	f := module.Lookup(name)
	return f != nil && (f.Reach == module.Pure || f.Reach == module.ReadsHost)
}

// askMine asks one host, if the target picks it.
func (r *jobRun) askMine(ctx context.Context, host *roster.Host, q mineQuery, undecided bool) mineAnswer {
	m := r.mineOf(host)
	m.mu.Lock()
	defer m.mu.Unlock()
	h := r.newHostRun(host)
	defer h.disconnect()
	h.reported = m.reported
	if undecided {
		if picked, err := h.pickedByGrains(ctx, m, q.target); err != nil || !picked {
			return mineAnswer{err: err}
		}
	}
	name := q.Function
	var extra []data.Value
	if _, answered := m.answers[name]; !answered && onlyReads(name) && !q.fromHost {
		extra = []data.Value{name}
	}
	if m.broken == nil && m.down == nil && (m.declared == nil || extra != nil && !m.sent.Has(name)) {
		m.broken = h.fillMine(ctx, m, extra)
	}
	answer := m.answers[name]
	switch {
	case m.down != nil || m.broken != nil:
		return mineAnswer{err: errors.Join(m.down, m.broken)}
	case m.declared.Has(name):
	case m.sent.Has(name):
		answer = mineAnswer{given: true, value: m.sent.Get(name)}
	case q.fromHost && module.Lookup(name) != nil:
		return mineAnswer{err: errUndeclared}
	}
	answer.offered = []string{}
	for _, key := range slices.Concat(m.declared.Keys(), m.sent.Keys()) {
		answer.offered = append(answer.offered, data.Str(key))
	}
	return answer
}

// pickedByGrains matches a target on the host's own grains. It connects only for those that no earlier target has needed.
func (h *hostRun) pickedByGrains(ctx context.Context, m *hostMine, target match.Target) (bool, error) {
	var live data.Target
	connect := sync.OnceFunc(func() { live, m.down = h.connect(ctx) })
	if m.grains == nil && m.down == nil {
		connect()
		m.grains = live.Grains
	}
	if m.down != nil {
		return false, m.down
	}
	subject := match.Subject{Target: h.host.Target(nil), Opts: h.site.Config.Opts}
	subject.Grains = m.grains.Copy()
	for _, key := range m.grains.Keys() {
		if m.grains.IsLazy(key) {
			subject.Grains.SetLazy(data.Str(key), func() data.Value {
				connect()
				m.grains.Set(key, live.Grains.Get(key))
				return m.grains.Get(key)
			})
		}
	}
	picked, err := match.Matches(target.Kind, target.Expression, subject)
	if m.down == nil {
		m.down = h.grainErr()
	}
	return picked, errors.Join(m.down, err)
}

func (h *hostRun) fillMine(ctx context.Context, m *hostMine, extra []data.Value) error {
	env, err := h.functionEnv(ctx, scope{}, true)
	if err != nil {
		return err
	}
	h.env = env
	var fromPillar arg.Pairs
	if err := fromPillar.Decode(env.sls.Pillar.Get("mine_functions")); err != nil {
		return fmt.Errorf("the pillar's mine_functions %w", err)
	}
	sent, err := h.sentMine.Load(h.host.ID)
	if err != nil {
		return err
	}
	m.sent, m.declared = sent.Answers, h.settings.MineFunctions.Copy()
	m.declared.Update(fromPillar.Map)
	m.declared.Update(h.host.MineFunctions())
	if m.answers == nil {
		m.answers = map[string]mineAnswer{}
	}
	for _, key := range append(m.declared.Keys(), slices.DeleteFunc(extra, func(name data.Value) bool { return m.sent.Has(name) })...) {
		name := data.Str(key)
		if _, done := m.answers[name]; !done {
			value, err := mine.Answer(ctx, env.sls, name, module.ArgsOf(data.Clone(m.declared.Get(key))))
			m.answers[name] = mineAnswer{given: err == nil, value: resolveLazy(value), err: err}
		}
	}
	return h.grainErr()
}

// changeMine takes what a host says of its own mine, and forgets what the host has answered so far.
func (r *jobRun) changeMine(ctx context.Context, id string, args arg.List) error {
	var change mine.Change
	if _, err := arg.Bind(&change, args); err != nil || ctx.Value(fillingMine{}) != nil {
		return err
	}
	// An answer is not searched for secrets: refusing one would tell a host that it had guessed another's.
	err := r.sentMine.Edit(id, func(record *minestore.Record) {
		if change.Clear {
			record.Answers = new(data.Map)
		}
		for _, name := range change.Delete {
			record.Forget(name)
		}
		record.Answers.Update(change.Answers)
	})
	r.mines.Store(id, &hostMine{reported: change.Grains})
	return err
}

// withReported puts the grains of a mine.update, if there are any, in place of all but the costly ones.
func withReported(grains, reported *data.Map) *data.Map {
	if reported == nil {
		return grains
	}
	for _, key := range grains.Keys() {
		if !grains.IsLazy(key) {
			grains.Delete(key)
		}
	}
	grains.Update(reported)
	return grains
}
