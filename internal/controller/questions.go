package controller

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/thin"
)

// callHost is the module.Caller for functions that touch the host.
func (h *hostRun) callHost(ctx context.Context, name string, args arg.List) (data.Value, error) {
	switch {
	case h.conn == nil:
		return nil, unseen(name + " needs the host")
	case h.compared != nil:
		return h.compared.askOnce(ctx, h, name, args)
	}
	return h.askHost(ctx, name, args)
}

// callKey spells out a call, so that the same one is known again.
func callKey(function string, args arg.List) string {
	return data.Repr(data.NewList(function, data.Tuple(args.Positional), args.Keywords.Copy()))
}

func keyOf(r module.Request) string { return callKey(r.Function, r.Args) }

// askHost keeps what a function that only reads has answered until the next call that may change the host, which saves round trips.
func (h *hostRun) askHost(ctx context.Context, name string, args arg.List) (data.Value, error) {
	if f := module.Lookup(name); f == nil || f.Reach != module.ReadsHost || f.Is(module.Volatile) || h.site.Plugins.Claims(name) {
		defer h.forgetAnswers()
		h.site.Log.Debug("ask the host", "host", h.host.ID, "first", name, "calls", 1)
		return thin.Caller(h.conn.session)(ctx, name, args)
	}
	question := module.Request{Function: name, Args: args}
	key := keyOf(question)
	h.foresight.note(key, question)
	if answer, ok := h.answers.Load(key); ok {
		return data.Clone(answer), nil
	}
	questions := append([]module.Request{question}, h.foresight.askedWith(key)...)
	answers, err := h.send(ctx, questions, true)
	if err != nil {
		return nil, err
	}
	for i, answer := range answers {
		if !answer.Failed {
			h.answers.Store(keyOf(questions[i]), answer.Value)
		}
	}
	if answers[0].Failed {
		module.MarkFailed(ctx)
	}
	return data.Clone(answers[0].Value), nil
}

func (h *hostRun) send(ctx context.Context, requests []module.Request, guessing bool) ([]*wire.Answer, error) {
	h.site.Log.Debug("ask the host", "host", h.host.ID, "first", requests[0].Function, "calls", len(requests))
	return thin.Calls(ctx, h.conn.session, requests, guessing)
}

// forgetAnswers is for after anything that may have changed the host.
func (h *hostRun) forgetAnswers() {
	h.answers.Clear()
	h.foresight.endGroup()
}

// thenForgetAnswers wraps the controller's functions, since the mine may run commands on this host too.
func (h *hostRun) thenForgetAnswers(next module.Caller) module.Caller {
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		defer h.forgetAnswers()
		return next(ctx, name, args)
	}
}

// forRendering returns the environment of the SLS files, in which commands travel together unless each call has to be looked at.
func (h *hostRun) forRendering(sls *module.Env) *module.Env {
	if h.foresight == nil || placeholder.Wanted(h.site.Config.Opts) {
		return sls
	}
	env := *sls
	env.HostInOrder = func(ctx context.Context, commands []module.Request) (values []data.Value, _ error) {
		defer h.forgetAnswers()
		answers, err := h.send(ctx, commands, false)
		for _, answer := range answers {
			values = append(values, answer.Value)
		}
		return values, err
	}
	return &env
}
