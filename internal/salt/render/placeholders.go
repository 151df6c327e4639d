package render

import (
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/placeholder"
)

// withPlaceholders renders under --no-decrypt, where the keys of some sources are unknown. A missing key that such a source
// may have stays undefined, so that defaults work, until the template fails for want of it. Then it gets a placeholder.
func withPlaceholders(ctx context.Context, engine *jinja.Engine, template jinja.Source, vars, pillar *data.Map) (*jinja.Result, error) {
	type miss struct{ key, standIn string }
	var misses []miss
	needed := map[string]bool{}
	engine.Missing = func(subject jinja.Value, key string) (jinja.Value, bool) {
		standIn, ok := placeholder.Member(pillar, subject, key)
		if ok && !needed[standIn] {
			misses = append(misses, miss{key, standIn})
		}
		return standIn, ok && needed[standIn]
	}
	for {
		misses = nil
		result, err := engine.Render(ctx, template, vars)
		if err == nil {
			return result, nil
		}
		slices.Reverse(misses)
		i := slices.IndexFunc(misses, func(m miss) bool { return strings.Contains(err.Error(), m.key) })
		if i < 0 {
			return nil, err
		}
		needed[misses[i].standIn] = true
	}
}
