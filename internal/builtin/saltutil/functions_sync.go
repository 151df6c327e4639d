package saltutil

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
)

// kinds is what saltutil.sync_all reports on.
var kinds = strings.Fields(`beacons clouds engines executors grains log_handlers matchers modules output pillar
	proxymodules renderers returners sdb serializers states thorium tops utils wrapper`)

// named is the kinds that have a function and a state of their own.
var named = []string{"grains", "modules", "pillar", "states", "tops", "utils"}

func init() {
	module.Register("saltutil.sync_all", module.ChangesHost, options{}, syncAll, module.NoPillar)
	for _, kind := range named {
		module.Register("saltutil.sync_"+kind, module.ChangesHost, options{kind: kind}, syncOne, module.NoPillar)
	}
	for _, name := range []string{"refresh_pillar", "refresh_grains", "refresh_modules"} {
		module.Register("saltutil."+name, module.Pure, refreshArgs{}, refresh, module.NoPillar)
	}
}

// options says what to sync.
type options struct {
	Saltenvs arg.Words `arg:"saltenv"` // The environments to sync from; by default all.
	_        struct{}  `inert:"refresh,clean_pillar_cache" unsupported:"extmod_whitelist,extmod_blacklist"`
	kind     string
}

// syncOne copies the modules of one kind to extension_modules, and lists those that were new or changed.
func syncOne(ctx context.Context, env *module.Env, o options) ([]string, error) {
	sync, err := prepare(ctx, env, o.kind, o)
	if err != nil {
		return nil, err
	}
	return sync.Names, sync.Apply()
}

// syncAll copies the modules of every kind to extension_modules, and lists those that were new or changed.
func syncAll(ctx context.Context, env *module.Env, o options) (*data.Map, error) {
	all := new(data.Map)
	for _, o.kind = range kinds {
		names, err := syncOne(ctx, env, o)
		if err != nil {
			return nil, err
		}
		all.Set(o.kind, names)
	}
	return all, nil
}

type refreshArgs struct {
	_ struct{} `inert:"wait,timeout,clean_cache,refresh_pillar,clean_pillar_cache,async"`
}

// refresh returns True: xssh keeps nothing between runs, so the next run is always fresh.
func refresh(context.Context, *module.Env, refreshArgs) (bool, error) { return true, nil }

// syncArgs is what syncing one kind would do.
type syncArgs struct {
	Names []string // such as tops.byrole: what is new or changed
	Gone  []string // the modules that the tree no longer has

	dir     string
	changed []plugin.Source
	listing string
}

// listingFile names what a sync put in a folder, so that a later one removes only that.
const listingFile = ".synced"

// prepare compares salt://_KIND with its copy.
func prepare(ctx context.Context, env *module.Env, kind string, o options) (*syncArgs, error) {
	base := env.Opts.Text("extension_modules")
	if base == "" {
		// Not Salt's own folder, which a minion on this host may be using.
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		base = filepath.Join(cache, "xssh", "extmods")
	}
	sources, err := plugin.ReadRoots(ctx, env.Files, plugin.Kind(kind), o.Saltenvs)
	if err != nil {
		return nil, err
	}
	s := &syncArgs{dir: filepath.Join(base, kind)}
	before, err := os.ReadFile(filepath.Join(s.dir, listingFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s.Gone = strings.Fields(string(before))
	for _, source := range sources {
		s.listing += source.Name + "\n"
		s.Gone = slices.DeleteFunc(s.Gone, func(name string) bool { return name == source.Name })
		if copied, err := os.ReadFile(s.path(source.Name)); err != nil || string(copied) != source.Text {
			s.changed, s.Names = append(s.changed, source), append(s.Names, kind+"."+source.Name)
		}
	}
	return s, nil
}

func (s *syncArgs) path(name string) string { return filepath.Join(s.dir, filepath.Base(name)+".py") }

// Apply brings the copy up to date.
func (s *syncArgs) Apply() error {
	if len(s.changed)+len(s.Gone) == 0 {
		return nil
	}
	faults := []error{os.MkdirAll(s.dir, 0o700)}
	for _, source := range s.changed {
		faults = append(faults, atomicfile.Write(s.path(source.Name), strings.NewReader(source.Text), atomicfile.Options{}))
	}
	for _, name := range s.Gone {
		if err := os.Remove(s.path(name)); !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err)
		}
	}
	return errors.Join(append(faults, atomicfile.Write(filepath.Join(s.dir, listingFile), strings.NewReader(s.listing), atomicfile.Options{}))...)
}
