package compile

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// Exclude adds the exclude= argument of state.sls and state.highstate. What it names must be
// somewhere in the tree, or what was to be spared would run; this host need not have it.
func (h *High) Exclude(ctx context.Context, files fileserver.Files, what data.Value) error {
	items, isList := data.Items(what)
	if text, ok := what.(string); ok {
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				items = append(items, name)
			}
		}
	} else if !isList && what != nil {
		items = []data.Value{what}
	}
	var errs []error
	for _, item := range items {
		if err := checkExclude(item); err != nil {
			return err
		}
		if name, isID := excluded(item); isID {
			errs = append(errs, h.findID(ctx, files, name))
		} else {
			errs = append(errs, h.findSLS(ctx, files, name))
		}
	}
	h.excludes = append(h.excludes, items...)
	return errors.Join(errs...)
}

// saltenvs returns those of the file roots, and any other that the states came from.
func (h *High) saltenvs(files fileserver.Files) []string {
	saltenvs := slices.Clone(files.Envs())
	for _, d := range h.declarations {
		if d.saltenv != "" && !slices.Contains(saltenvs, d.saltenv) {
			saltenvs = append(saltenvs, d.saltenv)
		}
	}
	return saltenvs
}

func (h *High) ids() []string {
	ids := make([]string, len(h.declarations))
	for i, d := range h.declarations {
		ids[i] = d.id
	}
	return ids
}

func (h *High) findSLS(ctx context.Context, files fileserver.Files, pattern string) error {
	matches := func(name string) bool { return glob.Match(pattern, name) }
	if slices.ContainsFunc(h.loaded, matches) {
		return nil
	}
	var known []string
	for _, saltenv := range h.saltenvs(files) {
		names, err := fileserver.ListSLS(ctx, files, saltenv)
		if err != nil || slices.ContainsFunc(names, matches) {
			return err
		}
		known = append(known, names...)
	}
	if slices.Contains(h.ids(), pattern) {
		return fmt.Errorf(`there is no SLS %q; for the state of that id, write exclude="[{id: %[1]s}]"`, pattern)
	}
	return fmt.Errorf("there is no SLS %q%s", pattern, diag.Suggest(pattern, known))
}

// findID searches the text of the SLS that this host does not have, since they may not render for it.
func (h *High) findID(ctx context.Context, files fileserver.Files, id string) error {
	if slices.Contains(h.ids(), id) {
		return nil
	}
	declared := regexp.MustCompile(`(?m)^["']?` + regexp.QuoteMeta(id) + `["']?:`)
	for _, saltenv := range h.saltenvs(files) {
		names, err := fileserver.ListSLS(ctx, files, saltenv)
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, text, err := fileserver.FindSLS(ctx, files, saltenv, name); err == nil && declared.MatchString(text) {
				return nil
			}
		}
	}
	return fmt.Errorf("there is no state with the id %q%s", id, diag.Suggest(id, h.ids()))
}

func checkExclude(item data.Value) error {
	if _, isName := item.(string); isName {
		return nil
	}
	if kind, _ := first(item); (kind == "sls" || kind == "id") && item.(*data.Map).Len() == 1 {
		return nil
	}
	return fmt.Errorf(`cannot exclude %s: write "sls: NAME" or "id: ID"`, data.Repr(item))
}

// excluded returns the id, or the glob of SLS, that an item of exclude names.
func excluded(item data.Value) (name string, isID bool) {
	if kind, value := first(item); kind == "id" || kind == "sls" {
		return data.Str(value), kind == "id"
	}
	return data.Str(item), false
}
