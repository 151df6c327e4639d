package pkg

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// lists is what a run knows of the package lists.
type lists struct {
	refreshedFor string // the stamp of the repositories' files at the last refresh
	failed       bool   // the last refresh did not get them all
	justFresh    bool   // nothing was installed since then
	predicted    bool   // an earlier state of this dry run would refresh them
}

func (h *host) repositoryStamp() string {
	_, files := h.Files()
	return h.stamp(files)
}

// refresh updates the package lists, and returns what the manager says it fetched.
func (h *host) refresh(ctx context.Context, o pkgmgr.Options) (*data.Map, error) {
	now := h.repositoryStamp()
	fetched, err := h.Refresh(ctx, o)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lists.failed = err != nil
	if err == nil || errors.Is(err, pkgmgr.ErrStale) {
		h.lists.refreshedFor, h.lists.justFresh = now, true
	}
	return fetched, err
}

// RefreshNow updates the package lists. One that cannot be fetched is only a warning if the manager can do without it.
func (h *host) RefreshNow(ctx context.Context, o pkgmgr.Options) (*data.Map, error) {
	fetched, err := h.refresh(ctx, o)
	if errors.Is(err, pkgmgr.ErrStale) {
		pkgmgr.Warn(ctx, h.log, err.Error())
		return fetched, nil
	}
	return fetched, err
}

func (h *host) knownLists() lists {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lists
}

// refreshIf obeys a "refresh" argument. If that is not given it refreshes once a run, and again after a repository has changed.
func (h *host) refreshIf(ctx context.Context, refresh arg.Opt[bool], o pkgmgr.Options) (err error) {
	if refresh.Or(h.knownLists().refreshedFor != h.repositoryStamp()) {
		_, err = h.RefreshNow(ctx, o)
	}
	return err
}

// refreshFully is refreshIf for work that is about the newest versions, which needs every list.
// It tries again after a failure, whose cause an earlier state may have mended.
func (h *host) refreshFully(ctx context.Context, refresh arg.Opt[bool], o pkgmgr.Options) (err error) {
	if known := h.knownLists(); refresh.Or(known.failed || known.refreshedFor != h.repositoryStamp()) {
		_, err = h.refresh(ctx, o)
	}
	return err
}

// refreshFor refreshes as an installation of those packages needs.
func (h *host) refreshFor(ctx context.Context, wants []Want, refresh arg.Opt[bool], o pkgmgr.Options) error {
	if slices.ContainsFunc(wants, Want.latest) {
		return h.refreshFully(ctx, refresh, o)
	}
	return h.refreshIf(ctx, refresh, o)
}

type refreshKey struct{}

// refreshOnce keeps a state's second look from refreshing again.
func refreshOnce(ctx context.Context, refresh func() error) error {
	_, err := state.Once(ctx, refreshKey{}, func() (struct{}, error) { return struct{}{}, refresh() })
	return err
}

// failUnlessMendable fails a state, unless this is a dry run and an earlier state may yet mend its repositories.
func failUnlessMendable(env *module.Env, err error) (*state.Plan, error) {
	return state.PendingIf(env.EarlierPending && errors.Is(err, pkgmgr.ErrStale), err)
}

// takeFresh reports whether nothing was installed since the last refresh, and notes that something is about to be.
// In a dry run, wouldRefresh is the argument of a refresh that was left out.
func (h *host) takeFresh(wouldRefresh arg.Opt[bool]) bool {
	now := h.repositoryStamp()
	h.mu.Lock()
	defer h.mu.Unlock()
	skipped := wouldRefresh.Or(h.lists.refreshedFor != now && !h.lists.predicted)
	fresh := h.lists.justFresh || skipped
	h.lists.justFresh, h.lists.predicted = false, h.lists.predicted || skipped
	return fresh
}
