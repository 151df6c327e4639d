package file

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.cached", Cached{}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Cached keeps a copy of a source in the host's cache, where cp.cache_file would put it. A path on the host is only checked.
type Cached struct {
	Name string `arg:"name,required"` // The source's URL.
	fetch.Verify
}

// Sources implements [state.Sourcer].
func (s Cached) Sources() []state.Source { return fetch.List{{URL: s.Name}}.Sources(state.Compared) }

// Plan implements [state.State].
func (s Cached) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	c, err := state.Once(ctx, sourcedKey{}, func() (*content, error) {
		found, err := fetch.FindVerified(ctx, env, fetch.List{{URL: hostfs.Expand(s.Name)}}, s.Verify)
		return &content{source: found}, err
	})
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	if c.source.Path != "" {
		return state.Unchanged("%s is already on the host", c.source), verifyLocal(c.source)
	}
	p, err := planCaching(ctx, env, c)
	if err != nil || env.Test || p.Empty() {
		c.close()
	}
	return p, err
}

func verifyLocal(file *fetch.File) error {
	if file.Sum == (fetch.Sum{}) {
		return nil
	}
	have, err := fetch.SumOfFile(file.Sum.Type, file.Path)
	if err == nil && have != file.Sum {
		err = fmt.Errorf("the %s checksum of %s is %s, which does not match the expected %s", have.Type, file, have.Hex, file.Sum.Hex)
	}
	return err
}

func planCaching(ctx context.Context, env *module.Env, c *content) (*state.Plan, error) {
	name, err := c.source.CacheName()
	if err != nil {
		return nil, err
	}
	want, err := c.sum(ctx)
	if err != nil {
		return nil, err
	}
	path := env.CachePath(name)
	old, err := sumIfAny(want.Type, path)
	if err != nil || old == want.Hex {
		return state.Unchanged("%s is cached at %s", c.source, path), err
	}
	p := new(state.Plan)
	p.Add("cache "+c.source.String()+" at "+path, func(ctx context.Context) error {
		if _, err := env.CacheDir(filepath.Dir(name)); err != nil {
			return err
		}
		return (&wholeFile{path: path, content: c}).write(ctx, env)
	}).Reports("hash", data.NewMap("old", old, "new", want.Hex))
	return p, nil
}
