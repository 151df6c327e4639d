package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("pkg.hold", module.ChangesHost, holdArgs{hold: true}, setHolds, module.Uninterruptible)
	module.Register("pkg.unhold", module.ChangesHost, holdArgs{}, setHolds, module.Uninterruptible)
	module.Register("pkg.list_holds", module.ReadsHost, struct{}{}, listHolds)
}

var errNoHolds = errors.New("this host's package manager cannot hold packages")

// Held returns the names of the held packages.
func (h *host) Held(ctx context.Context) ([]string, error) {
	if holder, ok := h.Manager.(pkgmgr.Holder); ok {
		return holder.Holds(ctx)
	}
	return nil, nil
}

// Unlike returns those of the packages whose hold is not as wanted. To release packages, a name may be a pattern.
func (h *host) Unlike(ctx context.Context, names []string, hold bool) ([]string, error) {
	if _, ok := h.Manager.(pkgmgr.Holder); !ok && hold {
		return nil, errNoHolds
	}
	held, err := h.Held(ctx)
	if !hold {
		names = expand(names, held)
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(held, name) == hold }), err
}

// Hold holds or releases packages that host.Unlike returned. It returns those that changed, even if it fails.
func (h *host) Hold(ctx context.Context, names []string, hold bool) (changed []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	err = h.Manager.(pkgmgr.Holder).SetHold(ctx, names, hold)
	left, unread := h.Unlike(ctx, names, hold)
	if unread != nil {
		return nil, errors.Join(err, unread)
	}
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("the hold on %s did not change", left[0])
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(left, name) }), err
}

// checkHoldable refuses a version with zypper, the one manager with which Salt would lock that version and not the installed one.
func checkHoldable(env *module.Env, wants []Want) error {
	if pinned := only(wants, Want.pinned); len(pinned) > 0 && env.Grains.Text("os_family") == "Suse" {
		return fmt.Errorf("xssh cannot hold %s at a given version: use pkg.installed with version and hold", pinned[0].Name)
	}
	return nil
}

// holdChange is how Salt reports a new or lifted hold.
func holdChange(hold bool) *data.Map {
	if hold {
		return change("install", "hold")
	}
	return change("hold", "install")
}

// HoldReport is what pkg.hold and pkg.unhold return for one package.
func HoldReport(name string, hold, changed bool) *data.Map {
	report := data.NewMap("name", name, "changes", new(data.Map), "result", true, "comment", name+" is not held")
	if hold {
		report.Set("comment", name+" is held")
	}
	if changed {
		report.Set("changes", holdChange(hold))
	}
	return report
}

// despiteHolds lifts the holds on packages for as long as they are being installed, if that is allowed.
func (in installation) despiteHolds(ctx context.Context, h *host, names []string, install func() error) error {
	if !h.Traits().LiftsHolds && !in.UpdateHolds {
		return install()
	}
	held, err := h.Unlike(ctx, names, false)
	if err != nil {
		return err
	}
	released, err := h.Hold(ctx, held, false)
	if err == nil {
		err = install()
	}
	_, unheld := h.Hold(pkgmgr.Insist(ctx), released, true)
	return errors.Join(err, unheld)
}

type holdArgs struct {
	selection
	Sources Wants `arg:"sources,keyword"` // Packages as pkg.install takes them; only the names count.
	hold    bool
}

// setHolds keeps packages at their installed versions, or as pkg.unhold lets them change again.
//
//manual:idle version
func setHolds(ctx context.Context, env *module.Env, a holdArgs) (*data.Map, error) {
	in := installation{selection: a.selection, Sources: a.Sources}
	h, err := Open(env)
	if err = errors.Join(err, in.Validate()); err != nil {
		return nil, err
	}
	if err := checkHoldable(env, a.wants()); err != nil && a.hold {
		return nil, err
	}
	names := Names(in.Wanted(h))
	changing, err := h.Unlike(ctx, names, a.hold)
	if err != nil {
		return nil, err
	}
	reports := new(data.Map)
	for _, name := range slices.Concat(names, changing) {
		reports.Set(name, HoldReport(name, a.hold, slices.Contains(changing, name)))
	}
	_, err = h.Hold(ctx, changing, a.hold)
	return reports, err
}

// listHolds returns the names of the held packages.
func listHolds(ctx context.Context, env *module.Env, _ struct{}) ([]string, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	return h.Held(ctx)
}
