// Package gitfs serves trees from git repositories, for the gitfs back end and the git external pillar.
//
// Each repository has a mirror in the cache, and each commit that is used becomes a folder there, which never changes.
// A run fixes the commit of every branch and tag once: from xssh.lock, from a fetch, or offline from the last fetch.
package gitfs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

// Remotes is all the git remotes of a site. Once open it is safe for concurrent use.
type Remotes struct {
	files   []*fileRemote
	pillar  []*Pillar
	mirrors []*mirror

	log      *slog.Logger
	cacheDir string
	lockFile string
	timeout  time.Duration
	// ctx ends the work that is done on first need. That is shared, so one host's end must not cut it short.
	ctx     context.Context //nolint:containedctx
	envs    []string
	fetches *memo.Table
	used    sync.Map // of Commit
}

// Read checks the settings of gitfs, if that back end is on, and of the git external pillars. It fetches nothing.
func Read(cfg *config.Config, log *slog.Logger) (*Remotes, error) {
	r := &Remotes{log: log, cacheDir: cfg.CachePath("git"), lockFile: filepath.Join(cfg.Dir, LockName), fetches: new(memo.Table)}
	var errs []error
	sources, serves := pillarSources(cfg.Opts), slices.Contains(cfg.Backends(), config.Gitfs)
	if serves || sources != nil {
		var err error
		if r.timeout, err = config.SourceTimeout(cfg.Opts); err != nil {
			return nil, &diag.Error{Pos: cfg.Pos("source_timeout"), Err: err}
		}
	}
	if serves {
		errs = append(errs, r.readFiles(cfg))
	} else if data.Truth(cfg.Opts.Get("gitfs_remotes")) && cfg.Pos("fileserver_backend").File == "" {
		log.Warn(diag.Errorf(cfg.Pos("gitfs_remotes"), "gitfs_remotes has no effect until fileserver_backend lists gitfs").Error())
	}
	for _, source := range sources {
		errs = append(errs, r.readPillar(cfg, source))
	}
	return r, errors.Join(errs...)
}

// attach gives a remote the mirror of its address.
func (r *Remotes) attach(remote *Common, given string) error {
	address, login, err := splitLogin(strings.TrimSpace(given), remote.Login)
	if err != nil {
		return err
	}
	url := address
	if localPath(address) == address {
		if url, err = filepath.Abs(hostfs.Expand(address)); err != nil {
			return err
		}
	}
	dir := filepath.Join(r.cacheDir, shortSum(append([]string{url}, remote.Refspecs...)...))
	i := slices.IndexFunc(r.mirrors, func(m *mirror) bool { return m.dir == dir })
	if i < 0 {
		i = len(r.mirrors)
		r.mirrors = append(r.mirrors, &mirror{
			address: address, url: url, refspecs: remote.Refspecs, timeout: r.timeout,
			dir: dir, trees: gitcmd.Cache{Dir: filepath.Join(dir, "trees")}, fetches: r.fetches,
		})
	}
	m := r.mirrors[i]
	remote.origin, m.verify = m, m.verify || remote.Verify
	if login != (Login{}) && !slices.Contains(m.logins, login) {
		m.logins = append(m.logins, login)
	}
	return nil
}

// Secrets returns the credentials in use.
func (r *Remotes) Secrets() (secrets []string) {
	for _, m := range r.mirrors {
		for _, login := range m.logins {
			secrets = append(secrets, login.secrets()...)
		}
	}
	return secrets
}

// ShareFetches makes a remote that both have be fetched once, so that both see the same commits. Call it before [Remotes.Open].
func (r *Remotes) ShareFetches(other *Remotes) {
	for _, m := range r.mirrors {
		m.fetches = other.fetches
	}
}

// Options is what the config does not say of a run.
type Options struct {
	// Offline takes the last fetch of each remote.
	Offline bool
	// Saltenv is the environment that the run asks for, if any.
	Saltenv string
}

// Open fixes the commits of the run, and checks out those of base. Later work ends with ctx.
func (r *Remotes) Open(ctx context.Context, options Options) error {
	if len(r.mirrors) == 0 {
		return nil
	}
	r.ctx = ctx
	lock, err := readLock(r.lockFile)
	if err != nil {
		return err
	}
	if err := atOnce(r.mirrors, func(m *mirror) error { return r.settle(ctx, m, lock, options) }); err != nil {
		return err
	}
	return r.openRefs()
}

func (r *Remotes) openRefs() error {
	r.envs = r.listEnvs()
	return errors.Join(atOnce(r.files, r.openBase), atOnce(r.pillarRemotes(), r.openBranch))
}

// Update fetches every remote, and all that the lock file pins, so that an offline run finds it.
func (r *Remotes) Update(ctx context.Context) error {
	err := atOnce(r.mirrors, func(m *mirror) error { return m.refresh(ctx, r.needsOf(m, "").names) })
	if err != nil {
		return err
	}
	return r.Open(ctx, Options{})
}

// atOnce returns the errors in the order of the items.
func atOnce[T any](items []T, work func(T) error) error {
	const mostAtOnce = 64 // each is a few processes and pipes
	errs := make([]error, len(items))
	var workers errgroup.Group
	workers.SetLimit(mostAtOnce)
	for i, item := range items {
		workers.Go(func() error {
			errs[i] = work(item)
			return nil
		})
	}
	_ = workers.Wait()
	return errors.Join(errs...)
}

// Commit is a commit of a remote that a run has read.
type Commit struct {
	Remote string `json:"source"` // the address, less credentials
	Ref    string `json:"ref"`    // the branch, tag or id that led to it
	ID     string `json:"commit"`
}

// Used returns the commits that have been read so far.
func (r *Remotes) Used() (used []Commit) {
	r.used.Range(func(commit, _ any) bool {
		used = append(used, commit.(Commit))
		return true
	})
	slices.SortFunc(used, func(a, b Commit) int { return cmp.Or(cmp.Compare(a.Remote, b.Remote), cmp.Compare(a.Ref, b.Ref)) })
	return used
}

// CommitHolding returns the one of some commits in whose checkout a file of the controller lies.
func CommitHolding(commits []Commit, path string) (Commit, bool) {
	dirs := strings.Split(path, string(filepath.Separator)) // a checkout is named by its commit
	if i := slices.IndexFunc(commits, func(c Commit) bool { return slices.Contains(dirs, c.ID) }); i >= 0 {
		return commits[i], true
	}
	return Commit{}, false
}

// missing is the error for a ref that leads to no commit.
func (r *Remotes) missing(remote *Common, ref string) error {
	m := remote.origin
	hint := diag.Suggest(ref, m.refs.names())
	if ref == "master" && m.refs.has("main") {
		hint = ` (did you mean "main"?)`
	}
	if m.locked {
		hint += " in " + r.lockFile
	}
	return diag.Errorf(remote.pos, "%s has no branch, tag or commit %q%s", m.address, ref, hint)
}
