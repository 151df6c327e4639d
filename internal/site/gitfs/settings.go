package gitfs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/site/config"
)

// Common is the settings of a remote that gitfs and git_pillar share.
type Common struct {
	Base       string    `arg:"base"`
	Fallback   string    `arg:"fallback"`
	AllEnvs    string    `arg:"all_saltenvs"`
	Root       folder    `arg:"root"`
	Mountpoint folder    `arg:"mountpoint"`
	Refspecs   arg.Words `arg:"refspecs"`
	Verify     bool      `arg:"ssl_verify"`
	Login
	_ struct{} `inert:"name,update_interval,pubkey"`

	origin *mirror
	pos    diag.Pos
}

func defaults() Common {
	return Common{Base: "master", Verify: true, Refspecs: arg.Words{"+refs/heads/*:" + branchPrefix + "*", "+refs/tags/*:" + tagPrefix + "*"}}
}

// The settings that a key such as gitfs_root gives to all remotes.
var (
	commonKeys = strings.Fields("base fallback root refspecs ssl_verify user password insecure_auth privkey passphrase")
	filesKeys  = append(strings.Fields("mountpoint saltenv_whitelist saltenv_blacklist disable_saltenv_mapping ref_types"), commonKeys...)
	pillarKeys = append([]string{"env"}, commonKeys...)
)

// folder is a path from the top of a repository or of salt://, which is "".
type folder string

// Decode implements [arg.Decoder].
func (f *folder) Decode(v data.Value) error {
	var text string
	if err := arg.Decode(&text, v); err != nil {
		return err
	}
	text = path.Clean(strings.Trim(strings.TrimPrefix(text, "salt://"), "/"))
	if !filepath.IsLocal(text) {
		return errors.New("must not have .. in it")
	}
	if *f = folder(text); text == "." {
		*f = ""
	}
	return nil
}

// envSettings is what one environment has of its own.
type envSettings struct {
	Ref        string          `arg:"ref"`
	Root       arg.Opt[folder] `arg:"root"`
	Mountpoint arg.Opt[folder] `arg:"mountpoint"`
}

// perEnv is gitfs_saltenv, or a remote's saltenv.
type perEnv map[string]envSettings

// Decode implements [arg.Decoder].
func (p *perEnv) Decode(v data.Value) error {
	var envs arg.Pairs
	if err := envs.Decode(v); err != nil {
		return err
	}
	*p = perEnv{}
	for env, given := range envs.All() {
		var settings envSettings
		if _, err := bind(&settings, given); err != nil {
			return fmt.Errorf("is wrong for %s: %w", data.Str(env), err)
		}
		(*p)[data.Str(env)] = settings
	}
	return nil
}

// bind fills a struct from a list of settings, and returns them as a map.
func bind(into any, given data.Value) (*data.Map, error) {
	var settings arg.Pairs
	if err := settings.Decode(given); err != nil {
		return nil, errors.New("its settings must be a list of KEY: VALUE")
	}
	_, err := arg.Bind(into, arg.List{Keywords: settings.Map, NullIsDefault: true})
	return settings.Map, err
}

// bindGlobal fills a remote from the keys that are a prefix and one of names.
func bindGlobal(cfg *config.Config, into any, prefix string, names []string) error {
	var errs []error
	for _, name := range names {
		if value := cfg.Opts.Get(prefix + name); value != nil {
			if _, err := bind(into, data.NewMap(name, value)); err != nil {
				errs = append(errs, diag.Errorf(cfg.Pos(prefix+name), "%s%s: %w", prefix, name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// eachRemote calls read for each item of a list of remotes, which is an id or an id with settings.
// Its errors give the item's number, since an id may hold a password.
func eachRemote(list data.Value, read func(id string, settings data.Value) error) error {
	items, ok := data.Items(list)
	if !ok && list != nil {
		return errors.New("the remotes must be a list")
	}
	var errs []error
	for i, item := range items {
		var err error
		if id, ok := item.(string); ok {
			err = read(id, nil)
		} else if named, _ := item.(*data.Map); named.Len() == 1 {
			err = read(data.Str(named.Keys()[0]), named.Get(named.Keys()[0]))
		} else {
			err = errors.New("it must be an address, or an address with its settings indented below it")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("remote %d: %w", i+1, err))
		}
	}
	return errors.Join(errs...)
}

// readFiles reads the settings of gitfs.
func (r *Remotes) readFiles(cfg *config.Config) error {
	shared := fileRemote{Common: defaults(), RefTypes: arg.Words{byBranch, byTag, byID}}
	var all struct {
		Envs perEnv `arg:"gitfs_saltenv"`
	}
	if err := errors.Join(bindGlobal(cfg, &shared, "gitfs_", filesKeys), cfg.Decode(&all)); err != nil {
		return err
	}
	shared.pos = cfg.Pos("gitfs_remotes")
	err := eachRemote(cfg.Opts.Get("gitfs_remotes"), func(address string, settings data.Value) error {
		remote := shared
		given, err := bind(&remote, settings)
		if err != nil {
			return err
		}
		if given.Has("base") || remote.AllEnvs != "" {
			remote.required = []string{"base"}
		}
		remote.inherit(all.Envs)
		for i, kind := range remote.RefTypes {
			if remote.RefTypes[i] = strings.ToLower(kind); !slices.Contains([]string{byBranch, byTag, byID}, remote.RefTypes[i]) {
				return fmt.Errorf("ref_types may hold branch, tag and sha, not %q", kind)
			}
		}
		r.files = append(r.files, &remote)
		return r.attach(&remote.Common, address)
	})
	if err != nil {
		return diag.Errorf(shared.pos, "gitfs_remotes: %w", err)
	}
	return nil
}

// inherit lays the remote's own settings for environments over those of all remotes.
func (f *fileRemote) inherit(all perEnv) {
	own := f.Envs
	f.Base, f.Envs = cmp.Or(own["base"].Ref, f.Base), perEnv{}
	for env, settings := range all {
		f.Envs[env] = settings
	}
	for env, settings := range own {
		if settings.Ref != "" {
			f.required = append(f.required, env)
		}
		below := all[env]
		f.Envs[env] = envSettings{cmp.Or(settings.Ref, below.Ref), cmp.Or(settings.Root, below.Root), cmp.Or(settings.Mountpoint, below.Mountpoint)}
	}
}

// pillarSources returns the settings of each git source in ext_pillar.
func pillarSources(opts *data.Map) (sources []data.Value) {
	var entries []*data.Map
	var excluded []string
	_, _ = arg.Decode(&entries, opts.Get("ext_pillar")), arg.Decode(&excluded, opts.Get("exclude_ext_pillar")) // package pillar reports them
	for _, entry := range entries {
		if settings, ok := entry.Lookup("git"); ok && !slices.Contains(excluded, "git") {
			sources = append(sources, settings)
		}
	}
	return sources
}

// readPillar reads the settings of one git source in ext_pillar.
func (r *Remotes) readPillar(cfg *config.Config, source data.Value) error {
	shared := pillarRemote{Common: defaults()}
	if err := bindGlobal(cfg, &shared, "git_pillar_", pillarKeys); err != nil {
		return err
	}
	shared.pos, shared.globalBase = cfg.Pos("ext_pillar"), shared.Base
	var remotes []*pillarRemote
	err := eachRemote(source, func(id string, settings data.Value) error {
		remote := shared
		given, err := bind(&remote, settings)
		if err != nil {
			return err
		}
		branch, address := cutBranch(id)
		if remote.branch = cmp.Or(branch, cfg.Opts.Text("git_pillar_branch"), "master"); given.Has("base") && remote.branch != anyEnv {
			return errors.New("base is only for a remote whose branch is __env__")
		}
		remotes = append(remotes, &remote)
		return r.attach(&remote.Common, address)
	})
	if err != nil {
		return diag.Errorf(shared.pos, "ext_pillar git: %w", err)
	}
	r.pillar = append(r.pillar, &Pillar{of: r, key: data.Repr(withoutLogins(source)), remotes: remotes})
	return nil
}

// cutBranch splits the id of a pillar's remote. The branch may be left out.
func cutBranch(id string) (branch, address string) {
	id = strings.TrimSpace(id)
	if i := strings.IndexAny(id, " \t"); i > 0 && !strings.Contains(id[:i], ":") {
		return id[:i], strings.TrimSpace(id[i:])
	}
	return "", id
}
