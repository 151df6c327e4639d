package pillar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external/decrypt"
	"github.com/xssh/xssh/internal/site/config"
)

// sealedKey is an item of decrypt_pillar: a path to decrypt after all is merged.
type sealedKey struct {
	path     []string
	renderer string
}

func loadSealedKeys(cfg *config.Config) ([]sealedKey, error) {
	settings := struct {
		Keys      []data.Value `arg:"decrypt_pillar"`
		Delimiter string       `arg:"decrypt_pillar_delimiter"`
		Default   string       `arg:"decrypt_pillar_default"`
		Allowed   []string     `arg:"decrypt_pillar_renderers"`
	}{Delimiter: ":", Default: "gpg", Allowed: decrypt.Names()}
	if err := cfg.Decode(&settings); err != nil {
		return nil, err
	}
	var keys []sealedKey
	for _, item := range settings.Keys {
		if path, ok := item.(string); ok {
			item = data.NewMap(path, nil)
		}
		var renderers *data.Map
		if err := arg.Decode(&renderers, item); err != nil {
			return nil, diag.Errorf(cfg.Pos("decrypt_pillar"), "decrypt_pillar must list keys, each with or without a renderer")
		}
		for _, path := range renderers.Keys() {
			renderer := cmp.Or(renderers.Text(path), settings.Default)
			if !slices.Contains(decrypt.Names(), renderer) || !slices.Contains(settings.Allowed, renderer) {
				return nil, diag.Errorf(cfg.Pos("decrypt_pillar"),
					"decrypt_pillar: the renderer %q must be gpg, age or pass, and be among decrypt_pillar_renderers", renderer)
			}
			keys = append(keys, sealedKey{strings.Split(data.Str(path), cmp.Or(settings.Delimiter, ":")), renderer})
		}
	}
	return keys, nil
}

func (c *compilation) decryptKeys(ctx context.Context, pillar *data.Map) error {
	for _, key := range c.sealed {
		last := len(key.path) - 1
		parent := pillar
		for _, step := range key.path[:last] {
			parent = parent.Map(step)
		}
		sealed, ok := parent.Lookup(key.path[last])
		if !ok {
			continue
		}
		plain, err := decrypt.Value(ctx, c.env, key.renderer, sealed)
		if err != nil {
			return fmt.Errorf("decrypt_pillar: %s: %w", strings.Join(key.path, ":"), err)
		}
		parent.Set(key.path[last], plain)
	}
	return nil
}
