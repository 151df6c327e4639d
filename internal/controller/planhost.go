package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/thin"
)

// hostPlan pins one host's run, to save that or to compare it with what was saved. A nil *hostPlan does nothing.
type hostPlan struct {
	run     *hostRun
	saved   *planfile.Pins // nil if the plan is being made
	now     planfile.Pins
	files   *planfile.Server
	states  map[string]*planfile.State // by key
	outline []planfile.Entry
	lastID  int  // where the outline's last id stands in its file
	sent    bool // the bundle has gone to the host
}

func (h *hostRun) newHostPlan(saved *planfile.Pins) *hostPlan {
	p := &hostPlan{run: h, saved: saved, files: &planfile.Server{Files: h.hostFiles()}, states: map[string]*planfile.State{}}
	described, _ := h.host.Describe() // the error is about its groups
	p.now.Address = planfile.Digest(described.Get("host"), described.Get("port"))
	p.now.Modules = planfile.Digest(h.site.Plugins.Shipment(h.site.Config.Masterless))
	return p
}

// watch sees what the runner is set up with, before any template can change the pillar.
func (p *hostPlan) watch(setup *wire.Setup, services *wire.Services) {
	if p != nil {
		p.now.Pillar = planfile.Digest(setup.Pillar, p.run.host.MinionOpts())
		services.Files = p.files
	}
}

// pin records a bundle. If a saved plan is being applied it compares the two, and gives the host the predictions to compare.
func (p *hostPlan) pin(ctx context.Context, env *hostEnv, bundle *wire.Bundle) error {
	if p == nil {
		return nil
	}
	var stored []string // what file templates read from secret stores counts as pillar
	for call, answer := range env.readAhead.Range {
		stored = append(stored, planfile.Digest(call, answer))
	}
	slices.Sort(stored)
	p.now.Pillar = planfile.Digest(p.now.Pillar, stored)
	for i, chunk := range bundle.Chunks {
		key := planfile.KeyOf(chunk)
		if p.states[key] == nil {
			label := p.run.site.Secrets.Hide(fmt.Sprintf("%s (%s)", chunk.Low.Text("__id__"), chunk.Function()))
			p.states[key] = &planfile.State{Key: key, Label: label, Pos: chunk.Pos}
			p.now.States = append(p.now.States, p.states[key])
		}
		own := thin.Pack(ctx, bundle.Setup, bundle.Chunks[i:i+1], "", p.files.Files).Manifest
		p.states[key].Add(chunk, planfile.FilesOf(ctx, p.files.Files, own))
	}
	if p.saved == nil {
		if !bundle.Setup.Test {
			return errors.New("--save-plan needs a dry run, and this host's settings turn that off: add test=True")
		}
		bundle.Pin, p.now.Forecasts = true, map[string]string{}
		return nil
	}
	if bundle.Setup.Test && !meansDryRun(p.run.job.Args.Keywords.Get("test")) {
		return errors.New("the host's grains, its pillar or the config set test: True; to apply the plan all the same, add test=False")
	}
	if err := errors.Join(p.saved.Compare(&p.now), p.files.Hold(ctx, p.saved)); err != nil {
		return err
	}
	bundle.Plan, p.sent = new(data.Map), true
	for key, digest := range p.saved.Forecasts {
		bundle.Plan.Set(key, digest)
	}
	return nil
}

// note takes a state's forecast out of its result, before that is masked.
func (p *hostPlan) note(ctx context.Context, event outcome.Event, index *chunkIndex) {
	if p == nil || p.saved != nil {
		return
	}
	forecast, chunk := engine.TakeForecast(event), index.find(event.Tag)
	p.now.Forecasts[forecast.Key] = forecast.Digest
	pinned := p.states[planfile.KeyOf(chunk)]
	if pinned == nil {
		return
	}
	pinned.NeedsPillar = pinned.NeedsPillar || forecast.NeedsPillar
	if verdict := outcome.VerdictOf(event.Return); verdict != outcome.Clean {
		entry := planfile.Entry{Function: chunk.Function(), Source: chunk.Pos.String(), Fails: verdict == outcome.Failed}
		// A template may have made the id from the pillar.
		text, _ := p.run.site.Files.Read(ctx, fileserver.Ref{Saltenv: chunk.Low.Text("__env__"), Path: chunk.Pos.File})
		if id := chunk.Low.Text("__id__"); p.findID(text, id) {
			entry.ID = p.run.site.Secrets.Hide(id)
		}
		p.outline = append(p.outline, entry)
	}
}

// findID reports whether an id stands in a file's text. It looks after the last one first, so that a long file is not read for each state.
func (p *hostPlan) findID(text, id string) bool {
	for _, from := range []int{min(p.lastID, len(text)), 0} {
		if i := strings.Index(text[from:], id); i >= 0 {
			p.lastID = from + i
			return true
		}
	}
	return false
}

// draft returns the host's part of the plan, given the masked results of its dry run.
func (p *hostPlan) draft(returns data.Value) *planfile.Host {
	notable := new(data.Map)
	states, _ := outcome.States(returns)
	for _, s := range states {
		if s.Verdict != outcome.Clean {
			notable.Set(s.Key(), s.Return)
		}
	}
	results, _ := jsonio.Dump(notable, jsonio.Style{Safe: true}) // the safe style cannot fail
	p.now.Fetched = p.files.Asked(p.now.States)
	return &planfile.Host{Results: results, Outline: p.outline, Pins: p.now}
}
