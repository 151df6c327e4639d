package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	command("state.diff", diffArgs{}, diff, module.CompilesStates, module.Offline, module.ComparesCommit, module.ReportsDrift)
}

type diffArgs struct {
	Revision string `arg:"ref,required"` // The commit, branch or tag to compare the work tree with.
	applyArgs
}

// diff compiles the host from the work tree and from a git commit, and shows how what it would get
// differs: its states, their arguments and order, their source files and their rendered templates.
//
//manual:idle test queue concurrent failhard
func diff(ctx context.Context, h *hostRun, a diffArgs) (data.Value, error) {
	d, err := h.compared.compareHost(ctx, h, a.request().upTo(compileStage))
	if d == nil {
		return nil, err
	}
	if d.Differs {
		h.status = Changed
	}
	if err != nil {
		d.status = string(Failed)
	}
	hidden := func(ids []string) data.Value { return h.site.Secrets.HideIn(data.From(ids)) }
	result := data.NewMap("status", d.status, "added", hidden(d.Added), "removed", hidden(d.Removed), "changed", hidden(d.Changed),
		"unknown", hidden(d.Unknown), "diff", h.site.Secrets.HideByLine(d.Text))
	if err != nil {
		result.Set("errors", h.messages(err))
	}
	return result, err
}

// hostDiff is how one host differs.
type hostDiff struct {
	snapshot.Changes
	status string
}

// The statuses of a comparison, beside failed.
const (
	statusSame    = "same"
	statusDiffers = "differs"
	statusUnknown = "unknown"
	statusJoined  = "joined"
	statusLeft    = "left"
)

// wholeHost stands among the unknown ids where not even the ids are known.
const wholeHost = "*"

// compareHost may return a difference beside the error, if the work tree compiles but has new faults.
func (c *comparison) compareHost(ctx context.Context, h *hostRun, want request) (*hostDiff, error) {
	if h.hasLeft(h.host) {
		before := c.gone.newHostRun(h.host).compileSide(ctx, want, "")
		d := &hostDiff{snapshot.Compare(ctx, snapshot.Side{Snapshot: before.Snapshot}, snapshot.Side{}), statusLeft}
		d.Differs, d.Text = true, "" // nothing is taken off the host, so its states are only listed
		d.Note("left the roster", "")
		return d, nil
	}
	after := h.compileSide(ctx, want, "")
	if after.err != nil {
		return nil, after.err
	}
	d := &hostDiff{status: statusDiffers}
	before := side{err: c.thenErr}
	if c.then != nil {
		if former := c.formerSelf(ctx, h.host); former != nil {
			old := c.then.newHostRun(former)
			defer old.disconnect()
			before = old.compileSide(ctx, want, "")
		} else {
			d.status, d.Differs = statusJoined, true
			d.Note("joined the roster", "")
		}
	}
	if errors.As(before.err, new(unreachableError)) || ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), before.err)
	}
	if before.err != nil {
		d.Differs, d.Unknown = true, []string{wholeHost}
		c.noteFaults(d, c.revision+" does not compile", diag.Split(before.err))
		return d, errors.Join(after.faults()...)
	}
	c.compareSides(ctx, d, before, after)
	return d, c.weighFaults(d, before.faults(), after.faults())
}

func (c *comparison) compareSides(ctx context.Context, d *hostDiff, before, after side) {
	needsBefore, needsAfter := c.faultSet(before.needs), c.faultSet(after.needs)
	if after.Snapshot != nil && (before.Snapshot != nil || d.status == statusJoined) {
		changes := snapshot.Compare(ctx,
			snapshot.Side{Snapshot: before.Snapshot, Blind: len(c.notIn(needsAfter, before.needs)) > 0},
			snapshot.Side{Snapshot: after.Snapshot, Blind: len(c.notIn(needsBefore, after.needs)) > 0})
		changes.Text, changes.Differs = d.Text+changes.Text, d.Differs || changes.Differs
		d.Changes = changes
	}
	certain := len(d.Added)+len(d.Removed)+len(d.Changed) > 0
	if before.env != nil && after.env != nil {
		certain = c.compareSettings(d, before.env, after.env) || certain
		d.compareSealed(before.env, after.env)
	}
	if needs := slices.Concat(after.needs, c.notIn(needsAfter, before.needs)); needs != nil {
		title := "unknown: not all of its states can be compiled without the host"
		if c.sameInputs(ctx, before, after) {
			title += "; nothing that they may read has changed"
		} else {
			d.Differs = true
		}
		d.Unknown = append(d.Unknown, wholeHost)
		c.noteFaults(d, title, needs)
	} else if c.now.job.Offline && d.status != statusJoined && !c.sameGrainModules() {
		d.Differs, d.Unknown = true, append(d.Unknown, wholeHost)
		d.Note("unknown: salt://_grains has changed, and only the host can run it", "")
	}
	switch {
	case d.status == statusJoined, certain:
	case len(d.Unknown) > 0:
		d.status = statusUnknown
	default:
		d.status = statusSame
	}
}

// sameInputs reports whether all that a host's SLS files can read is the same. After an unknown grain not even the pillar is sure.
func (c *comparison) sameInputs(ctx context.Context, before, after side) bool {
	if before.env == nil || after.env == nil || before.unsure || after.unsure || !data.Equal(before.top, after.top) {
		return false
	}
	return snapshot.AllInputs(ctx, before.env, c.then.site.Shared) == snapshot.AllInputs(ctx, after.env, c.now.site.Shared)
}

// What changes a run of the same states.
var (
	steeringOpts   = strings.Fields("test failhard backup_mode hash_type use_superseded verify_ssl ca_bundle cmd_safe proxy_host proxy_port no_proxy iptables.save_filters")
	steeringGrains = strings.Fields("os_family osarch state_runs_disabled")
)

func (c *comparison) compareSettings(d *hostDiff, before, after *module.Env) (differ bool) {
	compare := func(kind string, keys []string, old, now *data.Map) {
		for _, key := range keys {
			if old.IsLazy(key) || now.IsLazy(key) { // one side has none but the host's own
				continue
			}
			if was, is := c.checkout.Restore(data.Repr(old.Get(key))), data.Repr(now.Get(key)); was != is {
				differ, d.Differs = true, true
				d.Note(fmt.Sprintf("changed: the %s %s", kind, key), "-"+was+"\n+"+is+"\n")
			}
		}
	}
	compare("setting", steeringOpts, before.Opts, after.Opts)
	compare("grain", steeringGrains, before.Grains, after.Grains)
	return differ
}
