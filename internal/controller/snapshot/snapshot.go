// Package snapshot describes all that a host would get, without giving it anything: its states,
// the files that they read, and their rendered templates. Two snapshots can be compared.
package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Snapshot is what one host would get.
type Snapshot struct {
	States []State // in the order of the compiler
	// Faults would stop the host before any change.
	Faults []error

	env *module.Env
}

// State is one state, and what it reads.
type State struct {
	engine.Inspected
	Parts []Part
}

// ID returns the state's id.
func (s *State) ID() string { return s.Low.Text("__id__") }

// Part is something that decides what a state does, beside its arguments.
type Part struct {
	Label string // a path, a URL or a few words
	Path  string // the file that gets it as its whole content, if any does

	// Its content is Text, or else that of Source, which has the given SHA-256.
	Text       string
	Source     fileserver.Ref
	Info       fileserver.Info
	ReadSecret bool // its template did

	// Unknown says why only the run can tell the content. Unless it is silent, Text is then the template.
	Unknown string
	// Inputs, if set, sums up all that the content may depend on beside the host, as far as Text does not tell.
	Inputs func() string
	Err    error // why it has no content

	inline bool // it is made of the state's own arguments
	silent bool // it has its likely content, so that it is worth calling unknown only if its inputs differ
}

// Options is what a snapshot is taken with.
type Options struct {
	engine.Limits
	// Shared holds the work that all hosts of a site share.
	Shared *memo.Table
	// Path, if set, leaves out all parts but the content of that file.
	Path string
}

// ErrOffline is in the errors of what cannot be done without a host.
var ErrOffline = errors.New("the run is --offline")

// Take renders the templates of a host's chunks. env is the host as its runner would see it.
func Take(ctx context.Context, env *module.Env, chunks []state.Chunk, options Options) *Snapshot {
	t := newTaker(env, options)
	t.inspection = engine.Inspect(ctx, env, chunks, options.Limits)
	snapshot := &Snapshot{Faults: t.inspection.Faults, States: make([]State, len(t.inspection.States)), env: env}
	for i, inspected := range t.inspection.States {
		if gatherer, ok := inspected.Bound.(gatherer); ok {
			if err := gatherer.Gather(state.WithRunning(ctx, state.Running{Chunk: inspected.Chunk}), t.env); err != nil {
				inspected.Faults = append(inspected.Faults, err)
			}
		}
		snapshot.States[i].Inspected = inspected
	}
	for i := range snapshot.States {
		s := &snapshot.States[i]
		t.env.Saltenv = s.Saltenv
		if s.Parts = t.drafted(ctx, s); options.Path == "" {
			s.Parts = slices.Concat(s.Parts, t.mentioned(ctx, s), t.consulted(ctx, s), t.programs(ctx, s))
		}
	}
	return snapshot
}

// What a state may offer beside [fetch.Drafter].
type (
	// A gatherer collects text for other states' templates.
	gatherer interface {
		Gather(context.Context, *module.Env) error
	}
	// An outliner makes directories and links.
	outliner interface {
		Outline(context.Context, *module.Env) ([]string, error)
	}
	// A consulter reads the pillar or the config when it runs.
	consulter interface{ Consults(*module.Env) data.Value }
)

// drafted returns the texts that a state says it will render or copy.
func (t *taker) drafted(ctx context.Context, s *State) (parts []Part) {
	if s.Bound == nil || t.Path != "" && !mayWrite(s, t.Path) {
		return nil
	}
	t.begin()
	drafts, err := fetch.AllDrafts(ctx, t.env, s.Bound)
	if err != nil || t.lacked != "" {
		whole := Part{Label: "its content", Path: s.Low.Text("name"), Err: err}
		return []Part{t.judged(ctx, s, whole, fetch.Draft{})}
	}
	for _, draft := range drafts {
		if t.Path == "" || samePath(draft.Path, t.Path) {
			parts = append(parts, t.part(ctx, s, draft))
		}
	}
	return parts
}

// mentioned returns the files and folders that a state's other arguments name, such as a key or a list of hashes.
func (t *taker) mentioned(ctx context.Context, s *State) (parts []Part) {
	var urls []string
	_, drafts := s.Bound.(fetch.Drafter)
	for key, value := range s.Low.All() {
		if name := data.Str(key); !strings.HasPrefix(name, "__") && !slices.Contains(state.Requisites, name) && (!drafts || !isVariables(name)) {
			urls = appendURLs(urls, value, 0)
		}
	}
	if sourcer, ok := s.Bound.(state.Sourcer); ok && urls != nil {
		for _, source := range sourcer.Sources() {
			urls = slices.DeleteFunc(urls, func(url string) bool { return slices.Contains(source.URLs, url) })
		}
	}
	slices.Sort(urls)
	for _, url := range slices.Compact(urls) {
		ref, _ := fileserver.ParseURL(url, s.Saltenv)
		if part := t.copied(ctx, ref); !errors.Is(part.Err, fs.ErrNotExist) {
			parts = append(parts, part)
			continue
		}
		ref.Path = strings.TrimRight(ref.Path, "/")
		entries, err := t.env.Files.List(ctx, ref)
		if err != nil {
			parts = append(parts, Part{Label: url, Err: err})
		}
		for _, entry := range entries {
			if part := t.copied(ctx, fileserver.Ref{Saltenv: ref.Saltenv, Path: entry.Path}); !errors.Is(part.Err, fs.ErrNotExist) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// isVariables reports whether an argument only gives a template its variables.
func isVariables(name string) bool { return name == "context" || name == "defaults" }

func appendURLs(urls []string, v data.Value, depth int) []string {
	const deepest = 16
	if text, ok := v.(string); ok && strings.HasPrefix(text, "salt://") {
		return append(urls, text)
	} else if ok || depth > deepest {
		return urls
	}
	m, _ := v.(*data.Map)
	for key, value := range m.All() {
		urls = appendURLs(appendURLs(urls, key, depth+1), value, depth+1)
	}
	items, _ := data.Items(v)
	for _, item := range items {
		urls = appendURLs(urls, item, depth+1)
	}
	return urls
}

func (t *taker) copied(ctx context.Context, ref fileserver.Ref) Part {
	info, err := t.env.Files.Stat(ctx, ref)
	return Part{Label: ref.String(), Source: ref, Info: info, Err: err}
}

// consulted returns what a built-in state looks up, and the requisites that reach it through its SLS.
func (t *taker) consulted(ctx context.Context, s *State) (parts []Part) {
	add := func(label string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, Part{Label: label, Text: strings.Join(lines, "\n") + "\n"})
		}
	}
	add("the sls requisites that name it", s.NamedBy)
	if outliner, ok := s.Bound.(outliner); ok {
		lines, _ := outliner.Outline(ctx, t.env) // its drafts have the error
		add("its directories and links", lines)
	}
	if consulter, ok := s.Bound.(consulter); ok {
		if value := consulter.Consults(t.env); value != nil {
			parts = append(parts, Part{Label: "what it reads of the pillar", Text: asYAML(value), ReadSecret: true}) // a policy may hold a key
		}
	}
	return parts
}

// Content returns a part's whole content.
func (s *Snapshot) Content(ctx context.Context, part Part) (string, error) {
	if part.Source.Path == "" || part.Err != nil {
		return part.Text, part.Err
	}
	return s.env.Files.Read(ctx, part.Source)
}
