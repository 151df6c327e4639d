//go:build !release

package thin

import (
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	_ "github.com/xssh/xssh" // fills runnerbuild.Source
	"github.com/xssh/xssh/internal/runnerbuild"
)

// runnerID names this controller's runners. It is the same for every platform, so a warm start need not ask which.
var runnerID = sync.OnceValues(func() (string, error) { return runnerbuild.Fingerprint(runnerbuild.Source) })

func loadRunner(ctx context.Context, platform string, options Options) (plain []byte, packed func() ([]byte, error), err error) {
	id, err := runnerID()
	if err != nil {
		return nil, nil, err
	}
	// The user's cache is first, since all of the user's projects share it.
	var dirs []string
	if cache, err := os.UserCacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "xssh", "runners"))
	}
	if options.CacheDir != "" {
		dirs = append(dirs, filepath.Join(options.CacheDir, "xssh-runners"))
	}
	name := id + "-" + platform
	plain, err = runnerbuild.Cached(ctx, dirs, name, func() ([]byte, error) {
		notice := time.AfterFunc(5*time.Second, func() {
			options.Log.Warn("building the runner for " + platform + ", which can take a minute; later runs will reuse it")
		})
		defer notice.Stop()
		return runnerbuild.Build(ctx, runnerbuild.Source, platform)
	})
	return plain, func() ([]byte, error) {
		// Later hosts call this, when the first one's context has ended.
		return runnerbuild.Cached(context.WithoutCancel(ctx), dirs, name+".gz", func() ([]byte, error) {
			return runnerbuild.Compress(plain, gzip.DefaultCompression)
		})
	}, err
}
