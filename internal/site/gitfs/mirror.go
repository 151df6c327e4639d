package gitfs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

// mirror is the cache's copy of one repository, as this run sees it. All remotes with its address share it.
type mirror struct {
	address  string // as the config has it, less credentials
	url      string // the same, with a relative path made absolute
	refspecs []string
	verify   bool    // some remote asks for it
	logins   []Login // those of its remotes, in their order
	timeout  time.Duration
	dir      string // holds repo.git, refs.json, fetch.lock and an index for each root
	trees    gitcmd.Cache

	// These are set when the site opens.
	refs     refs
	locked   bool // the refs are those of xssh.lock
	deferred bool // they are those of an earlier run, since this one may need only pinned commits

	once    memo.Table
	fetches *memo.Table // by dir and verify
}

// formatVersion is that of the cache and of xssh.lock.
const formatVersion = 1

// lastFetch is refs.json.
type lastFetch struct {
	Version int    `json:"version"`
	Address string `json:"address"`
	Source  string `json:"source,omitempty"` // the refsSum of a remote on this machine
	Mirror  string `json:"mirror"`           // that of repo.git
	refs

	at time.Time
}

func shortSum(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return fmt.Sprintf("%x", sum[:16])
}

func (m *mirror) repo() gitcmd.Repo {
	return gitcmd.Repo{Dir: filepath.Join(m.dir, "repo.git"), Bare: true}
}

func (m *mirror) refsFile() string { return filepath.Join(m.dir, "refs.json") }

// last returns what the last whole fetch found, or nil.
func (m *mirror) last() (*lastFetch, error) {
	info, err := os.Stat(m.refsFile())
	if hostfs.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	last := &lastFetch{at: info.ModTime()}
	if !readJSON(m.refsFile(), last) || !hostfs.IsDir(m.repo().Dir) {
		return nil, nil // a fetch mends it
	}
	if last.Version > formatVersion {
		return nil, fmt.Errorf("%w, or remove that folder", diag.NewerFormat(m.refsFile(), "cache", last.Version, formatVersion))
	}
	return last, nil
}

func readJSON(path string, into any) bool {
	content, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(content, into) == nil
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, strings.NewReader(string(content)+"\n"), atomicfile.Options{})
}

// commit returns the commit that a name stands for among some refs, trying the kinds in order, or "".
func (m *mirror) commit(ctx context.Context, among refs, name string, kinds []string) (string, error) {
	for _, kind := range kinds {
		if id := among.of(kind)[name]; id != "" {
			return id, nil
		}
		if kind == byID && commitID.MatchString(name) {
			if id, err := m.cached(ctx, name); id != "" || err != nil {
				return id, err
			}
		}
	}
	return "", nil
}

// cached returns the full id of a commit that the cache has, or "".
func (m *mirror) cached(ctx context.Context, id string) (string, error) {
	type key string
	id = strings.ToLower(id)
	if !hostfs.IsDir(m.repo().Dir) {
		return "", nil
	}
	if fullCommitID.MatchString(id) {
		if _, ok := m.trees.Lookup(id); ok {
			return id, nil
		}
	}
	full, err := memo.GetWithin(ctx, &m.once, key(id), func() (string, error) { return m.repo().Commit(ctx, id) })
	if !strings.HasPrefix(full, id) { // git would also take a tag of that name
		m.once.Forget(key(id)) // a fetch may bring it, and hosts choose the names that they ask for
		return "", err
	}
	return full, err
}

// checkout returns the folder of a commit.
func (m *mirror) checkout(ctx context.Context, commit string) (string, error) {
	type key string
	return memo.GetWithin(ctx, &m.once, key(commit), func() (string, error) {
		dir, err := m.trees.Commit(ctx, m.repo(), commit)
		if errors.Is(err, fs.ErrNotExist) { // which would read as a file that the tree merely lacks
			return "", fmt.Errorf("%s has no commit %s, or the cache in %s is damaged", m.address, commit, m.dir)
		} else if err != nil {
			return "", fmt.Errorf("cannot check out %s of %s: %w", commit, m.address, err)
		}
		return dir, nil
	})
}
