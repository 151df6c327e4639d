package gitfs

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/filelock"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

// fetch returns the remote's refs as they are now. Only the first call of a run asks the remote.
func (m *mirror) fetch(ctx context.Context) (refs, error) {
	type key struct {
		dir    string
		verify bool // another site may share the table, and not verify
	}
	return memo.GetWithin(ctx, m.fetches, key{m.dir, m.verify}, func() (found refs, err error) {
		source := m.sourceSum()
		last, err := m.last()
		switch {
		case err != nil:
			return found, err
		case last != nil && source != "" && source == last.Source:
			m.noteFetched()
			return last.refs, nil
		}
		err = m.exclusively(ctx, func() (err error) {
			if err = m.download(ctx, append([]string{"--prune", "--", m.url}, m.refspecs...)); err != nil {
				return err
			}
			if source != m.sourceSum() {
				source = "" // it moved meanwhile
			}
			found, err = m.record(ctx, source)
			return err
		})
		if err != nil {
			return found, fmt.Errorf("cannot fetch %s: %w", m.address, err)
		}
		return found, nil
	})
}

// fetchCommit asks for a commit to which no branch or tag leads. Not every server gives one.
func (m *mirror) fetchCommit(ctx context.Context, id string) error {
	return m.exclusively(ctx, func() error { return m.download(ctx, []string{"--no-tags", "--", m.url, id}) })
}

func (m *mirror) sourceSum() string {
	if dir := localPath(m.url); filepath.IsAbs(dir) {
		return refsSum(dir)
	}
	return ""
}

// noteFetched sets the time that the warning of an offline run gives.
func (m *mirror) noteFetched() { _ = os.Chtimes(m.refsFile(), time.Time{}, time.Now()) }

// exclusively waits until no other run writes to the mirror, and makes it fit for work.
func (m *mirror) exclusively(ctx context.Context, work func() error) error {
	lock, exclusive, err := filelock.Wait(ctx, filepath.Join(m.dir, "fetch.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if exclusive { // on a filesystem without locks, git's own must do
		m.sweep()
	}
	if err := m.create(ctx); err != nil {
		return err
	}
	return work()
}

func (m *mirror) create(ctx context.Context) error {
	if hostfs.IsDir(m.repo().Dir) {
		return nil
	}
	draft, err := os.MkdirTemp(m.dir, "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if _, err := (gitcmd.Repo{Dir: draft}).Output(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	if err := os.Remove(m.refsFile()); err != nil && !hostfs.IsAbsent(err) {
		return err
	}
	return os.Rename(draft, m.repo().Dir)
}

// sweep removes the locks and half packs that a killed git has left. git reports any that stays.
func (m *mirror) sweep() {
	_ = filepath.WalkDir(m.repo().Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		isPack := filepath.Dir(path) == filepath.Join(m.repo().Dir, "objects", "pack")
		if name := entry.Name(); strings.HasSuffix(name, ".lock") || path == filepath.Join(m.repo().Dir, "packed-refs.new") ||
			isPack && (strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-") || strings.HasSuffix(name, ".keep")) {
			_ = os.Remove(path)
		}
		return nil
	})
}

// ownSettings keeps all objects, for pinned commits; keeps them in packs, which arrive whole or not at all; and runs nothing else.
var ownSettings = []string{
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.unpackLimit=1",
	"-c", "fetch.writeCommitGraph=false", "-c", "core.hooksPath=/dev/null",
}

// turnedAway is what ssh says when a server drops it before the greeting, as OpenSSH does beyond ten logins at once.
var turnedAway = regexp.MustCompile(`(kex|ssh)_exchange_identification|(?m)^Connection (closed|reset) by \S+ port`)

// download tries each login until one works.
func (m *mirror) download(ctx context.Context, what []string) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.timeout, fmt.Errorf("git timed out after %v (the limit is source_timeout)", m.timeout))
	defer cancel()
	if m.logins == nil {
		return m.downloadAs(ctx, Login{}, what)
	}
	for _, login := range m.logins {
		if err = m.downloadAs(ctx, login, what); err == nil {
			break
		}
	}
	return err
}

func (m *mirror) downloadAs(ctx context.Context, login Login, what []string) (err error) {
	repo := m.repo()
	if repo.Env, err = login.environment(ctx, m.url, repo, m.trees); err != nil {
		return err
	}
	if !m.verify {
		repo.Env = append(repo.Env, "GIT_SSL_NO_VERIFY=1")
	}
	// Without --update-shallow git passes over the refs of a shallow clone, and still succeeds.
	args := slices.Concat(ownSettings, []string{"fetch", "--quiet", "--force", "--update-shallow", "--no-recurse-submodules"}, what)
	for wait := 100 * time.Millisecond; ; wait *= 2 {
		_, err = repo.Output(ctx, args...)
		if err == nil || wait > 2*time.Second || !turnedAway.MatchString(err.Error()) || clock.Sleep(ctx, wait+rand.N(wait)) != nil {
			return err
		}
	}
}

// record saves the refs that a fetch has left.
func (m *mirror) record(ctx context.Context, source string) (refs, error) {
	repo := m.repo()
	if last, _ := m.last(); last != nil && last.Source == source && last.Mirror != "" && last.Mirror == refsSum(repo.Dir) {
		m.noteFetched()
		return last.refs, nil
	}
	// Many small files would slow every later run.
	const mostPacks = 50
	_, err := repo.Output(ctx, slices.Concat(ownSettings, []string{"pack-refs", "--all"})...)
	if packs, _ := filepath.Glob(filepath.Join(repo.Dir, "objects", "pack", "*.pack")); err == nil && len(packs) > mostPacks {
		_, err = repo.Output(ctx, "repack", "-a", "-d", "-q", "-n", "--keep-unreachable")
	}
	if err != nil {
		return refs{}, err
	}
	listing, err := repo.Output(ctx, "show-ref", "--dereference")
	if err != nil && shell.Exited(err, 1) == nil { // 1 is for an empty repository
		return refs{}, err
	}
	found := parseRefs(listing)
	return found, writeJSON(m.refsFile(), lastFetch{Version: formatVersion, Address: m.address, Source: source, Mirror: refsSum(repo.Dir), refs: found})
}
