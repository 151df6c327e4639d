package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/vault"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/stores/vaultapi"
)

// CheckVault finds the faults in the setting vault that show without reading anything.
func (s *Stores) CheckVault() error {
	_, err := vaultapi.Parse(s.vaultSetting())
	return err
}

// vaultSetting leaves out driver, with which the same key is also an sdb profile.
func (s *Stores) vaultSetting() data.Value {
	setting, ok := s.cfg.Opts.Get("vault").(*data.Map)
	if !ok {
		return s.cfg.Opts.Get("vault")
	}
	setting = setting.Copy()
	setting.Delete("driver")
	setting.Delete("patch")
	return setting
}

// vault returns one client for each setting.
func (s *Stores) vault(ctx context.Context) (*vaultapi.Client, error) {
	type key string
	setting, err := replaceURIs(s.vaultSetting(), func(uri string) (data.Value, error) {
		if a, _ := s.parse(uri, nil); a.Driver == "vault" {
			return nil, fmt.Errorf("the setting vault cannot itself come from vault, as %s would", uri)
		}
		return s.Credential(ctx, uri)
	})
	if err != nil {
		return nil, &diag.Error{Pos: s.cfg.Pos("vault"), Err: err}
	}
	return memo.GetWithin(ctx, s.work, key(data.Repr(setting)), func() (*vaultapi.Client, error) {
		settings, err := vaultapi.Parse(setting)
		if err != nil {
			return nil, &diag.Error{Pos: s.cfg.Pos("vault"), Err: err}
		}
		timeout, err := config.SourceTimeout(s.cfg.Opts)
		if err != nil {
			return nil, err
		}
		return vaultapi.New(settings, timeout, s.secrets)
	})
}

// ask makes one kind of request once for each path.
func ask[T any](ctx context.Context, s *Stores, verb, path string, request func(*vaultapi.Client, context.Context, string) (T, error)) (answer T, err error) {
	type key struct {
		client     *vaultapi.Client
		verb, path string
	}
	clean, pathErr := vaultapi.CleanPath(path)
	client, err := s.vault(ctx)
	if err = cmp.Or(pathErr, err); err == nil {
		answer, err = memo.GetWithin(ctx, s.work, key{client, verb, clean}, func() (T, error) { return request(client, ctx, clean) })
	}
	if err != nil {
		err = fmt.Errorf("cannot %s %s in vault: %w", verb, path, err)
	}
	return answer, err
}

// vaultSecret returns the caller's own copy.
func (s *Stores) vaultSecret(ctx context.Context, path string) (vaultapi.Secret, error) {
	stored, err := ask(ctx, s, "read", path, (*vaultapi.Client).Read)
	if err != nil {
		return vaultapi.Secret{}, err
	}
	if stored.Values = data.Clone(stored.Values); stored.Metadata != nil {
		stored.Metadata = data.Clone(stored.Metadata)
	}
	return stored, nil
}

func (s *Stores) readSecret(ctx context.Context, env *module.Env, a vault.ReadSecret) (data.Value, error) {
	if s.withheld {
		switch {
		case a.Key != nil:
			return placeholder.For("vault", a.Path, data.Str(a.Key)), nil
		case a.Metadata:
			return data.NewMap("data", placeholder.Map("vault", a.Path), "metadata", placeholder.Map("metadata", a.Path)), nil
		}
		return placeholder.Map("vault", a.Path), nil
	}
	stored, err := s.vaultSecret(ctx, a.Path)
	var value data.Value = stored.Values
	if err == nil && a.Key != nil {
		var found bool
		if value, found = stored.Values.Lookup(data.Str(a.Key)); !found && a.Default.Set {
			return a.Default.Value, nil
		} else if !found {
			return nil, fmt.Errorf("%s in vault has no key %s", a.Path, data.Str(a.Key))
		}
	}
	switch {
	case errors.Is(err, vaultapi.ErrNotFound) && a.Default.Set:
		return a.Default.Value, nil
	case err != nil:
		return nil, err
	}
	if env.Secrets.AddAll(value); a.Key == nil && a.Metadata && stored.Metadata != nil {
		return data.NewMap("data", value, "metadata", stored.Metadata), nil
	}
	return value, nil
}

func (s *Stores) listSecrets(ctx context.Context, _ *module.Env, a vault.ListSecrets) (data.Value, error) {
	names, err := []data.Value{placeholder.For("vault", "list", a.Path)}, error(nil)
	if !s.withheld {
		names, err = ask(ctx, s, "list", a.Path, (*vaultapi.Client).List)
	}
	switch {
	case errors.Is(err, vaultapi.ErrNotFound) && a.Default.Set:
		return a.Default.Value, nil
	case err != nil:
		return nil, err
	case a.KeysOnly:
		return data.NewList(names...), nil
	}
	return data.NewMap("keys", data.NewList(names...)), nil
}

// VaultValues returns the secret at a path for the host of env, or nil if there is none.
func (s *Stores) VaultValues(ctx context.Context, env *module.Env, path string) (*data.Map, error) {
	value, err := s.readSecret(ctx, env, vault.ReadSecret{Path: path})
	if errors.Is(err, vaultapi.ErrNotFound) {
		return nil, nil
	}
	values, _ := value.(*data.Map)
	return values, err
}
