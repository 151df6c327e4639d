package saltrun

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/site/stores"
)

func init() {
	Register("fileserver.lock", lockArgs{}, lockRemotes, ConfigOnly)
	Register("fileserver.update", struct{}{}, updateRemotes, ConfigOnly)
}

type lockArgs struct {
	Remote string `arg:"remote,keyword"` // A glob. Only the remotes whose address it matches move on.
}

// lockRemotes fetches the git remotes, and pins their commits in xssh.lock.
func lockRemotes(ctx context.Context, env *Env, args lockArgs) (data.Value, error) {
	return withRemotes(ctx, env, func(remotes *gitfs.Remotes) (data.Value, error) {
		path, pinned, err := remotes.Lock(ctx, args.Remote)
		if err != nil {
			return nil, err
		}
		return data.NewMap("file", path, "remotes", pinned), nil
	})
}

// updateRemotes fetches the git remotes into the cache, for later runs that are offline. It leaves xssh.lock alone.
func updateRemotes(ctx context.Context, env *Env, _ struct{}) (data.Value, error) {
	return withRemotes(ctx, env, func(remotes *gitfs.Remotes) (data.Value, error) {
		if err := remotes.Update(ctx); err != nil {
			return nil, err
		}
		return true, nil
	})
}

func withRemotes(ctx context.Context, env *Env, fetch func(*gitfs.Remotes) (data.Value, error)) (data.Value, error) {
	if env.Offline {
		return nil, UsageError{errors.New("the remotes must be fetched for this, so it cannot run --offline")}
	}
	secrets := new(secret.Set)
	if env.Site == nil { // which would have looked up the config's sdb:// values
		if _, err := stores.Open(ctx, env.Config, secrets, env.Log, nil); err != nil {
			return nil, err
		}
	}
	remotes, err := gitfs.Read(env.Config, env.Log)
	if err != nil {
		return nil, err
	}
	secrets.Add(remotes.Secrets()...)
	value, err := fetch(remotes)
	return value, secrets.HideInError(err)
}
