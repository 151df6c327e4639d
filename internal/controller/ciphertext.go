package controller

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/external/decrypt"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/pillar"
)

// refuseCiphertext keeps a message that no renderer has decrypted from being deployed as if it were the password.
func (h *hostRun) refuseCiphertext(ctx context.Context, env *module.Env, chunks []state.Chunk, override *data.Map) error {
	const complaint = "%s holds ciphertext that no renderer decrypted: %s, or name it in keep_ciphertext"
	const mostLocated = 5 // each compiles the pillar again
	isMeant := func(name string) bool {
		return slices.ContainsFunc(h.settings.KeepCiphertext, func(kept string) bool { return glob.Match(kept, name) || glob.Match(kept+":*", name) })
	}
	var errs []error
	inPillar := map[string]bool{}
	for _, left := range decrypt.Leftovers(env, env.Pillar) {
		inPillar[left.Message] = true
		if key := strings.Join(left.Path, ":"); !isMeant(key) {
			var source diag.Pos
			if len(errs) < mostLocated {
				source.File = h.sourceOf(ctx, env.Target, override, left.Path)
			}
			errs = append(errs, diag.Errorf(source, complaint, "the pillar key "+key, left.Remedy()))
		}
	}
	for _, chunk := range chunks {
		for _, left := range decrypt.Leftovers(env, chunk.Low) {
			if id := chunk.Low.Text("__id__"); !inPillar[left.Message] && !isMeant(id) {
				errs = append(errs, diag.Errorf(chunk.Pos, complaint, "the state "+id, left.Remedy()))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// sourceOf returns the file and line that set a pillar key last, or "".
func (h *hostRun) sourceOf(ctx context.Context, target data.Target, override *data.Map, path []string) string {
	explained, _ := pillar.Explain(ctx, h.pillar, h.siteEnv(target), data.Clone(override), strings.Join(path, "\x00"), "\x00")
	sources, _ := data.Items(explained.Get("sources"))
	if len(sources) == 0 {
		return ""
	}
	last, _ := sources[len(sources)-1].(*data.Map)
	return last.Text("source")
}
