package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

func (f *flags) refuseClashes(raw bool) error {
	type use struct {
		name  string
		given bool
	}
	local, rawShell := use{"local", f.local}, use{"raw", raw}
	matchers := []use{local}
	for _, kind := range f.matchers {
		matchers = append(matchers, use{strings.ReplaceAll(string(kind), "_", "-"), true})
	}
	clashes := [][]use{matchers, {local, rawShell, {"hosts", f.hosts}}, {local, rawShell, {"offline", f.offline}}, {local, {"shard", f.shard.Set}}}
	for _, g := range f.groups() {
		for _, o := range f.given {
			if (g.title == loggingIn || g.title == onTheHost) && slices.ContainsFunc(g.options, func(other option) bool { return other.names == o.names }) {
				clashes = append(clashes, []use{local, {o.name(), true}})
			}
		}
	}
	for _, rivals := range clashes {
		if rivals = slices.DeleteFunc(rivals, func(u use) bool { return !u.given }); len(rivals) > 1 {
			return fmt.Errorf("--%s and --%s cannot be used together", rivals[0].name, rivals[1].name)
		}
	}
	if f.opts.Has("id") && !f.local {
		return errors.New("--id needs --local: over SSH, ids come from the roster")
	}
	if f.delimiter.Set && (f.matchers == nil || !strings.HasPrefix(string(f.matchers[0]), "grain")) {
		return errors.New("--delimiter needs -G or -P")
	}
	return nil
}
