package saltutil

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
)

// kinds is what saltutil.sync_all reports on.
var kinds = strings.Fields(`beacons clouds engines executors grains log_handlers matchers modules output pillar
	proxymodules renderers returners sdb serializers states thorium tops utils wrapper`)

// named is the kinds that have a function and a state of their own.
var named = []string{"grains", "modules", "pillar", "states", "tops", "utils"}

// options says what to sync.
type options struct {
	Saltenvs arg.Words `arg:"saltenv"` // The environments to sync from; by default all.
	_        struct{}  `inert:"refresh,clean_pillar_cache" unsupported:"extmod_whitelist,extmod_blacklist"`
}

// listingFile names what a sync put in a folder, one module a line, so that a later one removes only that.
const listingFile = ".synced"

// copiesDir returns the folder that holds the copies, a folder for each kind.
func copiesDir(env *module.Env) (string, error) {
	if dir := env.Opts.Text("extension_modules"); dir != "" {
		return dir, nil
	}
	// Not Salt's own folder, which a minion on this host may be using.
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "xssh", "extmods"), err
}

// plan adds the steps that bring the copy of salt://_KIND up to date. It returns what is new or changed, such as tops.byrole.
func (o options) plan(ctx context.Context, env *module.Env, p *state.Plan, kind string) (changed []string, err error) {
	base, err := copiesDir(env)
	if err != nil {
		return nil, err
	}
	sources, err := plugin.ReadRoots(ctx, env.Files, plugin.Kind(kind), o.Saltenvs)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(base, kind)
	before, err := os.ReadFile(filepath.Join(dir, listingFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	write := func(name, text string) error {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		return atomicfile.Write(filepath.Join(dir, name), strings.NewReader(text), atomicfile.Options{})
	}
	listing, gone := "", strings.FieldsFunc(string(before), func(r rune) bool { return r == '\n' })
	// Each step reports the list so far, so that a failure leaves the report of what was done.
	for _, source := range sources {
		listing += source.Name + "\n"
		gone = slices.DeleteFunc(gone, func(name string) bool { return name == source.Name })
		if copied, err := os.ReadFile(filepath.Join(dir, source.Name+".py")); err != nil || string(copied) != source.Text {
			changed = append(changed, kind+"."+source.Name)
			p.Add("copy "+kind+"."+source.Name, func(context.Context) error { return write(source.Name+".py", source.Text) }).Reports(kind, changed)
		}
	}
	for i, name := range gone {
		p.Add("remove "+kind+"."+name, func(context.Context) error {
			if err := os.Remove(filepath.Join(dir, filepath.Base(name)+".py")); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		}).Reports("removed_"+kind, gone[:i+1])
	}
	if len(changed)+len(gone) > 0 {
		p.Add("list the "+kind, func(context.Context) error { return write(listingFile, listing) })
	}
	return changed, nil
}
