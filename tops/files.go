package tops

import (
	"cmp"
	"context"
	"slices"

	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/topfile"
)

// The values of top_file_merging_strategy.
const (
	mergeOwn  = "merge"
	mergeSame = "same"
	mergeAll  = "merge_all"
)

// envTop is the sections of one saltenv's top file and of those that it includes.
type envTop struct {
	saltenv  string
	sections []topfile.Section
}

func (r *Resolver) fromFiles(ctx context.Context, env *module.Env, path string, leniency topfile.Leniency) (*assignments, error) {
	var read []envTop
	for _, saltenv := range r.saltenvsToRead(env.Saltenv) {
		files, err := r.tree.Read(ctx, env, saltenv, path)
		if err != nil {
			return nil, err
		}
		next := envTop{saltenv: saltenv}
		for _, file := range files {
			next.sections = append(next.sections, file.Sections...)
		}
		read = append(read, next)
	}
	top := new(assignments)
	for _, section := range r.merge(read) {
		if env.Saltenv != "" && section.Saltenv != env.Saltenv {
			continue
		}
		if err := r.assign(ctx, top, env, section.Saltenv, section.Entries, leniency); err != nil {
			return nil, err
		}
	}
	return top, nil
}

func (r *Resolver) saltenvsToRead(pinned string) []string {
	if only := cmp.Or(pinned, r.settings.TopSaltenv); only != "" {
		return []string{only}
	}
	candidates := r.settings.EnvOrder
	if len(candidates) == 0 {
		candidates = append([]string{"base"}, r.site.Files.Envs()...)
	}
	var saltenvs []string
	for _, saltenv := range candidates {
		if !slices.Contains(saltenvs, saltenv) && (saltenv == "base" || r.hasSaltenv(saltenv)) {
			saltenvs = append(saltenvs, saltenv)
		}
	}
	return saltenvs
}

func (r *Resolver) hasSaltenv(saltenv string) bool { return r.site.Files.HasEnv(saltenv) }

func (r *Resolver) merge(read []envTop) topfile.Merged {
	sectionsOf := func(saltenv string) []topfile.Section {
		if i := slices.IndexFunc(read, func(t envTop) bool { return t.saltenv == saltenv }); i >= 0 {
			return read[i].sections
		}
		return nil
	}
	var merged topfile.Merged
	if r.settings.Strategy == mergeOwn {
		for _, section := range sectionsOf("base") {
			merged.Add(section, topfile.Replace)
		}
	}
	for _, top := range read {
		if r.settings.Strategy == mergeSame && len(top.sections) == 0 {
			top.sections = sectionsOf(r.settings.DefaultTop)
		}
		for _, section := range top.sections {
			switch {
			case r.settings.Strategy == mergeAll:
				merged.Add(section, topfile.Join)
			case section.Saltenv != top.saltenv:
			case r.settings.Strategy == mergeSame || !merged.Has(section.Saltenv):
				merged.Add(section, topfile.Replace)
			}
		}
	}
	return merged
}

// assign adds what the matching entries name.
func (r *Resolver) assign(ctx context.Context, top *assignments, env *module.Env, saltenv string, entries []*topfile.Entry, leniency topfile.Leniency) error {
	matching, err := r.tree.Matching(env, entries, leniency)
	if err != nil {
		return err
	}
	for _, entry := range matching {
		top.in(saltenv) // a match without names still shows its saltenv
		for _, item := range entry.Items {
			switch {
			case item.Subfilter != nil:
				if err := r.assign(ctx, top, env, saltenv, item.Subfilter, leniency); err != nil {
					return err
				}
			case item.Saltenv != "" && !r.hasSaltenv(item.Saltenv):
				r.tree.Warn(item.Pos, item.Saltenv+" is neither an option nor a saltenv, so its line is skipped")
			case entry.IgnoreMissing && r.lacks(ctx, cmp.Or(item.Saltenv, saltenv), item.Name):
			default:
				into := top.in(cmp.Or(item.Saltenv, saltenv))
				into.states = append(into.states, assignment{item.Name, []origin{{pos: item.Pos, target: entry.Target}}})
			}
		}
	}
	return nil
}

// lacks is false for an SLS that cannot be read, so that loading it says why.
func (r *Resolver) lacks(ctx context.Context, saltenv, name string) bool {
	found, err := fileserver.HasSLS(ctx, r.site.Files, saltenv, name)
	return !found && err == nil
}
