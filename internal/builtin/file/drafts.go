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
		own := func(url string) *data.Map { return s.variables(url, user.Name(), s.Group.Name()) }
		return []fetch.Draft{{Template: s.Template, URLs: s.Source.URLs(), Own: own, Later: []string{"accumulator"}, IfMissing: !s.Replace}}, nil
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
	return []fetch.Draft{{Template: s.Template, Name: "the contents of " + s.Name, Text: written.text}}, err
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
