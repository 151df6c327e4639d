package engine

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

// watchedGrains is a copy of a host's offline grains that tells each rehearsal in turn which unknown ones it reads.
type watchedGrains struct {
	grains, opts *data.Map
	reader       *rehearsal
	unwatched    []data.Value // a lazy value is computed once, so one that was read must be watched anew
}

func watchGrains(env *module.Env) *watchedGrains {
	w := &watchedGrains{grains: env.Grains.Copy(), opts: env.Opts.Copy(), unwatched: env.Grains.Keys()}
	w.opts.Set("grains", w.grains)
	return w
}

// lendTo ends the turn of the rehearsal before.
func (w *watchedGrains) lendTo(r *rehearsal) {
	for _, key := range w.unwatched {
		if w.grains.IsLazy(key) {
			w.grains.SetLazy(data.Str(key), func() data.Value {
				w.unwatched = append(w.unwatched, key)
				return w.reader.lack(data.Str(key))
			})
		}
	}
	w.reader, w.unwatched = r, nil
	r.env.Grains, r.env.Opts = w.grains, w.opts
}
