package file

import (
	"context"
	"path"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

// Drafts implements [fetch.Drafter].
func (s Managed) Drafts(ctx context.Context, env *module.Env) ([]fetch.Draft, error) {
	if len(s.Source) > 0 {
		user := s.User
		if !user.Given() {
			user = s.Owner
		}
		own := func(url string) *data.Map {
			variables := s.variables(url, user.Name(), s.Group.Name())
			if gathered := accumulatorsOf(env).variable(s.Name); gathered != nil {
				variables.Set("accumulator", gathered)
			}
			return variables
		}
		return []fetch.Draft{{Template: s.Template, Path: s.Name, URLs: s.Source.URLs(), Own: own, Later: []string{"accumulator"}, IfMissing: !s.Replace}}, nil
	}
	if s.inlineContents() == 0 {
		return nil, nil
	}
	plain := s
	plain.Engine, plain.Encoding = "", textedit.Encoding{}
	written, err := plain.inline(ctx, env)
	if written == nil {
		return nil, err
	}
	return []fetch.Draft{{Template: s.Template, Path: s.Name, Name: "the contents of " + s.Name, Text: written.text}}, err
}

// Drafts implements [fetch.Drafter].
func (s Recurse) Drafts(ctx context.Context, env *module.Env) (drafts []fetch.Draft, err error) {
	l, err := s.list(ctx, env)
	if err != nil {
		return nil, err
	}
	for _, name := range l.files {
		one, err := s.managed(path.Join(s.Name, name), l.ref(name)).Drafts(ctx, env)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, one...)
	}
	return drafts, nil
}

// Outline returns the directories and links that the state makes, a line for each.
func (s Recurse) Outline(ctx context.Context, env *module.Env) (lines []string, err error) {
	l, err := s.list(ctx, env)
	if err != nil {
		return nil, err
	}
	for _, name := range l.dirs {
		if s.IncludeEmpty { // otherwise they follow from the files
			lines = append(lines, name+"/")
		}
	}
	for _, link := range l.links {
		lines = append(lines, link.Path+" -> "+link.Link)
	}
	return lines, nil
}

// Drafts implements [fetch.Drafter]. Data that is to be merged is not all that its file will hold.
func (s Serialize) Drafts(_ context.Context, env *module.Env) (_ []fetch.Draft, err error) {
	draft := fetch.Draft{Name: "the data for " + s.Name}
	if !s.MergeIfExists {
		draft.Path = s.Name
	}
	if s.Dataset, err = s.dataset(env); err != nil {
		return nil, err
	}
	s.MergeIfExists, s.Encoding = false, textedit.Encoding{}
	written, err := s.content(s.Name)
	if err != nil {
		return nil, err
	}
	draft.Text = written.text
	return []fetch.Draft{draft}, nil
}

// Drafts implements [fetch.Drafter].
func (s Decode) Drafts(_ context.Context, env *module.Env) ([]fetch.Draft, error) {
	decoded, err := s.decoded(env)
	if err != nil {
		return nil, err
	}
	return []fetch.Draft{{Path: s.Name, Name: "the data for " + s.Name, Text: string(decoded)}}, nil
}

// Gather gives the text to the drafts of its file, as the run will to its template.
func (s Accumulated) Gather(ctx context.Context, env *module.Env) error {
	_, err := s.Plan(ctx, env)
	return err
}
