package fetch

import (
	"context"
	"errors"
	"io/fs"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/salt/state"
)

// Draft is one text that a state will render or copy, for a check or a comparison to try beforehand.
type Draft struct {
	Template
	// URLs is where it may be. Without any it is Text, for which Name stands in messages.
	URLs       []string
	Name, Text string
	// Path is the file that gets the text as its whole content, if any does.
	Path string
	// Own returns the state's own variables, given the URL that was found. It may be nil.
	Own func(url string) *data.Map
	// Later is the variables that only the run can give.
	Later []string
	// IfMissing says that it is rendered only where its file does not exist yet.
	IfMissing bool
}

// Drafter is a state whose templates have variables of the state's own, or are not just its sources.
type Drafter interface {
	// Drafts does not look at the host.
	Drafts(ctx context.Context, env *module.Env) ([]Draft, error)
}

// templated is a state that embeds [Template].
type templated interface{ template() Template }

func (t Template) template() Template { return t }

// HasEngine reports whether a state names a template engine.
func HasEngine(s state.State) bool {
	with, ok := s.(templated)
	return ok && with.template().Engine != ""
}

// DraftsOf returns the templates that a state will render.
func DraftsOf(ctx context.Context, env *module.Env, s state.State) (drafts []Draft, err error) {
	if !HasEngine(s) {
		return nil, nil
	}
	return AllDrafts(ctx, env, s)
}

// AllDrafts is [DraftsOf] with what the state takes as it is, too. Those drafts name no engine.
func AllDrafts(ctx context.Context, env *module.Env, s state.State) (drafts []Draft, err error) {
	if drafter, ok := s.(Drafter); ok {
		return drafter.Drafts(ctx, env)
	}
	if sourcer, ok := s.(state.Sourcer); ok {
		for _, source := range sourcer.Sources() {
			draft := Draft{URLs: source.URLs}
			if with, ok := s.(templated); ok && source.Use == state.Template {
				draft.Template = with.template()
			}
			drafts = append(drafts, draft)
		}
	}
	return drafts, nil
}

// ElsewhereError says that a draft is not on the file server, so that only the host can read it.
type ElsewhereError struct{ URL string }

func (e *ElsewhereError) Error() string { return "only the host can read " + Redact(e.URL) }

// Load returns the draft as the run will render it. Binary data, which the run copies, has no text.
func (d Draft) Load(ctx context.Context, env *module.Env) (source render.Source, err error) {
	source.Name, source.Text = d.Name, d.Text
	var found string
	for i, url := range d.URLs {
		if _, served := fileserver.ParseURL(url, env.Saltenv); !served {
			return source, &ElsewhereError{url}
		}
		file, err := Get(ctx, env, url)
		if errors.Is(err, fs.ErrNotExist) && i < len(d.URLs)-1 {
			continue
		} else if err != nil {
			return source, err
		}
		if source.Text, err = file.Text(ctx); err != nil {
			return source, err
		}
		if found, source.Ref, source.Name = url, file.Ref, file.Ref.Path; isBinary(source.Text) {
			source.Text = ""
		}
		break
	}
	var own *data.Map
	if d.Own != nil {
		own = d.Own(found)
	}
	return d.complete(env, source, own), nil
}
