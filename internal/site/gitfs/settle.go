package gitfs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// needs is what the config asks of one mirror.
type needs struct {
	names []string // the refs that it names
	moves bool     // the run will read one that is no commit id
}

func (r *Remotes) needsOf(m *mirror, saltenv string) (n needs) {
	for _, f := range r.files {
		if f.origin == m {
			n.names = append(n.names, f.namedRefs()...)
			n.moves = n.moves || !f.isPinned(saltenv)
		}
	}
	for _, p := range r.pillarRemotes() {
		if p.origin == m {
			n.names = append(n.names, p.namedRefs()...)
			n.moves = n.moves || !p.isPinned()
		}
	}
	n.names = slices.Compact(slices.Sorted(slices.Values(n.names)))
	return n
}

// settle decides which refs of a mirror the run sees.
func (r *Remotes) settle(ctx context.Context, m *mirror, lock *lockFile, options Options) error {
	need := r.needsOf(m, options.Saltenv)
	if lock != nil {
		return r.settleLocked(ctx, m, lock, need.names, options.Offline)
	}
	if !need.moves || options.Offline {
		last, err := m.last()
		if err != nil {
			return err
		}
		if last != nil {
			m.refs = last.refs
			absent, err := m.absent(ctx, need.names)
			switch isExact := !need.moves && absent == nil && !slices.ContainsFunc(need.names, m.refs.has); {
			case err != nil:
				return err
			case isExact:
				m.deferred = !options.Offline
				return nil
			case options.Offline:
				r.log.Warn(fmt.Sprintf("%s is as it was last fetched, at %s, since the run is --offline", m.address, last.at.Format("2006-01-02 15:04 MST")))
				return nil
			}
		}
	}
	if err := m.mayFetch(options.Offline); err != nil {
		return err
	}
	return m.refresh(ctx, need.names)
}

// refresh takes the remote's refs as they are now, and the commits among some names.
func (m *mirror) refresh(ctx context.Context, names []string) (err error) {
	if m.refs, err = m.fetch(ctx); err != nil {
		return err
	}
	return m.obtain(ctx, names)
}

// mayFetch lets an offline run read a repository on this machine, which takes no connection.
func (m *mirror) mayFetch(offline bool) error {
	if offline && localPath(m.url) == "" {
		return fmt.Errorf("the cache lacks %s, and the run is --offline: xssh --run fileserver.update fetches it", m.address)
	}
	return nil
}

// absent returns those of some names that look like commit ids, and are neither a ref nor in the cache.
func (m *mirror) absent(ctx context.Context, names []string) (absent []string, err error) {
	for _, name := range names {
		if commitID.MatchString(name) && !m.refs.has(name) {
			if id, err := m.cached(ctx, name); err != nil {
				return nil, err
			} else if id == "" {
				absent = append(absent, name)
			}
		}
	}
	return absent, nil
}

// obtain asks for the commits among some names that the fetch did not bring.
func (m *mirror) obtain(ctx context.Context, names []string) error {
	absent, err := m.absent(ctx, names)
	for _, id := range absent {
		if fullCommitID.MatchString(id) {
			_ = m.fetchCommit(ctx, id) // one that the remote does not give fails the run that reads it
		}
	}
	return cmp.Or(err, context.Cause(ctx))
}
