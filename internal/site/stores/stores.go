// Package stores reads the secrets that are kept outside the trees: in Vault, and behind sdb:// addresses.
//
// Each path is read once a run, on the controller. Whatever is read counts as a secret of the host that it was read for.
package stores

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/sdb"
	"github.com/xssh/xssh/internal/builtin/vault"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/stores/vaultapi"
)

// Stores is the stores of one config. It is safe for concurrent use.
type Stores struct {
	cfg      *config.Config
	secrets  *secret.Set
	withheld bool // --no-decrypt
	inConfig []data.Value
	work     *memo.Table
}

// lookedUpLater is the config keys that are looked up only for the hosts, or the runs, that need them.
var lookedUpLater = []string{"vault", "roster_defaults", "ssh_passwd", "ssh_priv_passwd"}

// neededEarlier is the config keys that the command reads before it opens a site, or without doing so.
var neededEarlier = strings.Fields("include default_include root_dir cachedir no_decrypt raw_shell ssh_askpass static output output_file ssh_log_file log_level")

// Open replaces the sdb:// values of a config. It reads nothing else.
// beside, which may be nil, is the stores of another config in the same run: what it has read of the same Vault is not read again.
func Open(ctx context.Context, cfg *config.Config, secrets *secret.Set, log *slog.Logger, beside *Stores) (*Stores, error) {
	s := &Stores{cfg: cfg, secrets: secrets, withheld: placeholder.Wanted(cfg.Opts), work: new(memo.Table)}
	if beside != nil {
		s.work = beside.work
	}
	found := new(data.Map)
	var errs []error
	for key, value := range cfg.Opts.All() {
		if !Mentioned(value) || slices.Contains(lookedUpLater, data.Str(key)) {
			continue
		}
		if slices.Contains(neededEarlier, data.Str(key)) {
			errs = append(errs, diag.Errorf(cfg.Pos(data.Str(key)), "%s cannot come from sdb://, since it is needed before any store is read", key))
			continue
		}
		value, err := replaceURIs(value, func(uri string) (data.Value, error) {
			value, err := s.setting(ctx, secrets, uri)
			if err == nil && value == nil {
				log.Warn(diag.Errorf(cfg.Pos(data.Str(key)), "%s: there is no value at %s", key, uri).Error())
			}
			if !holdsLogins(data.Str(key)) && !placeholder.Is(value) {
				s.inConfig = append(s.inConfig, value)
			}
			return value, err
		})
		if found.Set(key, value); err != nil {
			errs = append(errs, diag.Errorf(cfg.Pos(data.Str(key)), "%s: %w", key, err))
		}
	}
	if errs != nil || found.Len() == 0 {
		return s, secrets.HideInError(errors.Join(errs...))
	}
	return s, secrets.HideInError(cfg.Replace(found))
}

// holdsLogins reports whether a config key is for the controller's own use, so that no host has to be told of its secrets.
func holdsLogins(key string) bool {
	return key == "ext_pillar" || strings.HasPrefix(key, "gitfs_") || strings.HasPrefix(key, "git_pillar_")
}

// ShareConfigSecrets adds to a host's secrets those in the config, which its templates may read.
func (s *Stores) ShareConfigSecrets(host *secret.Set) {
	for _, value := range s.inConfig {
		host.AddAll(value)
	}
}

// Call implements [module.Stores].
func (s *Stores) Call(ctx context.Context, env *module.Env, function string, args arg.List) (data.Value, error) {
	switch a := module.Lookup(function).Defaults.(type) {
	case sdb.Get:
		return bound(ctx, env, a, args, s.sdbGet)
	case vault.ReadSecret:
		return bound(ctx, env, a, args, s.readSecret)
	case vault.ListSecrets:
		return bound(ctx, env, a, args, s.listSecrets)
	}
	return nil, errors.New("no store of secrets has this function")
}

func bound[A any](ctx context.Context, env *module.Env, a A, args arg.List, body func(context.Context, *module.Env, A) (data.Value, error)) (data.Value, error) {
	if _, err := arg.Bind(&a, args); err != nil {
		return nil, err
	}
	return body(ctx, env, a)
}

// InUse reports whether a host with this pillar has any store to read.
func (s *Stores) InUse(pillar *data.Map) bool {
	return s.cfg.Opts.Has("vault") || vaultapi.InEnvironment() || hasProfile(s.cfg.Opts) || hasProfile(pillar)
}

// IsSetting reports whether a config key says how to reach a store, and so must stay on the controller.
func IsSetting(key string, value data.Value) bool {
	return slices.Contains([]string{"vault", "pass_dir", "pass_gnupghome", "pass_strict_fetch", "pass_variable_prefix"}, key) || isProfile(value)
}

// Mentioned reports whether there is an sdb:// address anywhere in a value.
func Mentioned(v data.Value) bool { return mentioned(v, 0) }

// mentioned is also true of a value that nests without end, as a template can make one.
func mentioned(v data.Value, depth int) bool {
	const deepest = 200
	if depth > deepest || sdb.IsURI(v) {
		return true
	}
	m, _ := v.(*data.Map)
	for _, inner := range m.All() {
		if mentioned(inner, depth+1) {
			return true
		}
	}
	items, _ := data.Items(v)
	return slices.ContainsFunc(items, func(item data.Value) bool { return mentioned(item, depth+1) })
}

// replaceURIs returns a copy of v with each sdb:// address replaced.
func replaceURIs(v data.Value, lookUp func(uri string) (data.Value, error)) (_ data.Value, err error) {
	switch t := v.(type) {
	case *data.Map:
		replaced := t.Copy()
		for key, inner := range t.All() {
			if inner, err = replaceURIs(inner, lookUp); err != nil {
				return nil, err
			}
			replaced.Set(key, inner)
		}
		return replaced, nil
	case *data.List:
		replaced := &data.List{Items: slices.Clone(t.Items)}
		for i, item := range t.Items {
			if replaced.Items[i], err = replaceURIs(item, lookUp); err != nil {
				return nil, err
			}
		}
		return replaced, nil
	}
	if sdb.IsURI(v) {
		return lookUp(data.Str(v))
	}
	return v, nil
}

// Resolve returns a copy of a roster's value with its sdb:// addresses looked up, and adds what it found to secrets.
// Each must have a value: a host that silently got a default might be another machine.
func (s *Stores) Resolve(ctx context.Context, secrets *secret.Set, v data.Value) (data.Value, error) {
	return replaceURIs(v, func(uri string) (data.Value, error) {
		value, err := s.setting(ctx, secrets, uri)
		switch {
		case err != nil || value != nil:
			return value, err
		case s.withheld:
			return placeholder.For("sdb", uri), nil
		}
		return nil, fmt.Errorf("there is no value at %s", uri)
	})
}

// Credential is [Stores.Resolve] for what xssh itself logs in with. No placeholder would do, and no host is told of it.
func (s *Stores) Credential(ctx context.Context, v data.Value) (data.Value, error) {
	unlocked := *s
	unlocked.withheld = false
	return unlocked.Resolve(ctx, s.secrets, v)
}
