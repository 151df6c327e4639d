package controller

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
)

func init() { command("inventory.status", applyArgs{}, drift, module.AlwaysDry, module.ReportsDrift) }

// drift sets what is wanted beside what is there: a status of in_sync, drifted,
// failed or unreachable, and the ids and diffs of the pending states. It changes nothing.
//
//manual:idle test failhard
func drift(ctx context.Context, h *hostRun, a applyArgs) (data.Value, error) {
	value, err := dryRun(ctx, h, a)
	returns, _ := value.(*data.Map)
	pending, failing, sources := new(data.Map), new(data.Map), new(data.Map)
	for _, entry := range returns.All() {
		ret := entry.(*data.Map)
		switch id, verdict := ret.Text("__id__"), outcome.VerdictOf(ret); {
		case id == "":
		case verdict == outcome.Pending:
			pending.Set(id, pending.Text(id)+cmp.Or(outcome.ChangesText(ret.Get("changes")), outcome.ChangesText(ret.Get("comment"))))
		case verdict == outcome.Failed:
			failing.Set(id, ret.Get("comment"))
			sources.Set(id, ret.Text(outcome.SourceKey))
		}
	}
	summary := data.NewMap("status", "in_sync", "pending", pending.Keys())
	if pending.Len() > 0 {
		summary.Set("diffs", pending)
	}
	if err == nil {
		summary.Update(h.driftCauses(ctx, value))
	}
	if failing.Len() > 0 {
		summary.Update(data.NewMap("failed", failing, "sources", sources))
	}
	switch {
	case err != nil:
		summary.Update(data.NewMap("status", failureStatus(err), "errors", h.messages(err)))
	case h.status == Failed:
		summary.Set("status", "failed")
	case pending.Len() > 0:
		summary.Set("status", "drifted")
	default:
		h.status = OK // what a dry run reports as done, such as setting a variable, is no drift
	}
	return summary, err
}

// driftCauses asks the host's record why states are pending. One is under host_edited if a path of it was changed
// behind xssh's back, under tree_moved_on if all are as a run left them, and under neither if the record cannot say.
func (h *hostRun) driftCauses(ctx context.Context, returns data.Value) *data.Map {
	states, _ := outcome.States(returns)
	subjects := new(data.Map) // by state id, the paths or else the id to ask about
	var paths, ids []string
	for _, s := range states {
		id := s.Return.Text("__id__")
		if s.Verdict != outcome.Pending || id == "" {
			continue
		}
		own := predictedPaths(s)
		if paths = append(paths, own...); own == nil {
			ids, own = append(ids, id), []string{id}
		}
		subjects.Set(id, append(outcome.Texts(subjects.Get(id)), own...))
	}
	causes := new(data.Map)
	if subjects.Len() == 0 {
		return causes
	}
	answer, err := h.callHost(ctx, "file.edited_since", arg.List{Keywords: data.NewMap("paths", paths, "ids", ids)})
	if err != nil {
		h.site.Log.Warn("the cause of the drift is unknown: "+err.Error(), "host", h.host.ID)
	}
	edited, _ := answer.(*data.Map)
	var onHost, inTree []string
	for id, asked := range subjects.All() {
		var someEdited, someUnknown bool
		for _, subject := range outcome.Texts(asked) {
			someEdited, someUnknown = someEdited || edited.Get(subject) == true, someUnknown || edited.Get(subject) == nil
		}
		if someEdited {
			onHost = append(onHost, data.Str(id))
		} else if !someUnknown {
			inTree = append(inTree, data.Str(id))
		}
	}
	if onHost != nil {
		causes.Set("host_edited", onHost)
	}
	if inTree != nil {
		causes.Set("tree_moved_on", inTree)
	}
	return causes
}

// predictedPaths returns the paths below a state's name that its changes mention, or else the name, if that is a path.
func predictedPaths(s outcome.State) (paths []string) {
	name := s.Return.Text("name")
	if !strings.HasPrefix(name, "/") {
		return nil
	}
	name = path.Clean(name)
	var collect func(data.Value)
	collect = func(value data.Value) {
		if text, _ := value.(string); hostfs.Within(text, name) && text != "" && !strings.Contains(text, "\n") {
			paths = append(paths, text)
		}
		items, _ := data.Items(value)
		for _, item := range items {
			collect(item)
		}
		fields, _ := value.(*data.Map)
		for key, inner := range fields.All() {
			collect(key)
			collect(inner)
		}
	}
	if collect(s.Changes); paths == nil {
		return []string{name}
	}
	return paths
}
