package controller

import (
	"context"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/module"
)

// side is a host as one side of a comparison has it.
type side struct {
	*snapshot.Snapshot
	env *module.Env // as on the host; nil if its pillar did not compile
	top *data.Map

	err    error   // why it does not compile
	needs  []error // what kept some of it from compiling offline
	unsure bool    // it has read a grain that is unknown, so none of it can be believed
}

// compileSide compiles a host and renders its templates.
func (h *hostRun) compileSide(ctx context.Context, want request, onlyPath string) (s side) {
	got, err := h.runStates(ctx, want)
	missed := h.missed.take()
	s.top, s.unsure, s.needs = got.top, missed != nil, diag.Split(missed)
	for _, single := range diag.Split(err) {
		switch {
		case errors.Is(single, errNoStates):
		case diag.Repeats(s.needs, single):
		case needsHost(single):
			s.needs = append(s.needs, single)
		case !s.unsure || jinja.IsSyntaxError(single):
			s.err = errors.Join(s.err, single)
		}
	}
	if got.env == nil {
		return s
	}
	if s.env = h.asOnHost(got.env); s.err == nil && !s.unsure {
		defer h.timed(h.host, "render the templates")()
		limits := engine.Limits{Offline: h.job.Offline}
		s.Snapshot = snapshot.Take(ctx, s.env, got.chunks, snapshot.Options{Limits: limits, Shared: h.site.Shared, Path: onlyPath})
	}
	if h.conn != nil && h.conn.session != nil && h.conn.session.Err() != nil {
		s.err = errors.Join(s.err, h.conn.session.Err()) // what the host has not answered must not pass for a difference, or for none
	}
	return s
}

// needsHost goes by the text, since an error may have passed through a template or through Python.
func needsHost(err error) bool { return strings.Contains(err.Error(), snapshot.ErrOffline.Error()) }

// faults returns what would stop the host or fail a state. While an SLS is missing, so may be what a requisite names.
func (s side) faults() []error {
	if s.needs != nil && s.Snapshot != nil {
		return s.AllFaults()[len(s.Faults):]
	}
	return s.AllFaults()
}
