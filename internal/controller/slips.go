package controller

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
)

// refuseDryRun stops test=True on a function that would act all the same.
func (r *jobRun) refuseDryRun() error {
	if !r.site.Plugins.Claims(r.job.Function) {
		return r.function.RefuseDryRun(r.job.Args.Keywords)
	}
	if !r.site.Plugins.Offers(plugin.Modules, r.job.Function) {
		return r.site.Plugins.CheckCall(r.job.Function, r.job.Args.Keywords)
	}
	for key, value := range r.job.Args.Keywords.All() {
		if name := data.Str(key); module.AsksForDryRun(name, value) && !PythonReads(r.site.Plugins.Sources(plugin.Modules), r.job.Function, name) {
			return module.NoDryRun(name)
		}
	}
	return nil
}

// PythonReads reports whether a function of the tree has an argument, or its module takes it from **kwargs.
func PythonReads(sources []plugin.Source, name, argument string) bool {
	family, function, _ := strings.Cut(name, ".")
	pattern := regexp.MustCompile(fmt.Sprintf(`def %s_?\s*\([^)]*\b%[2]s\b|kwargs(\.get\(|\.pop\(|\[)["']%[2]s["']`,
		regexp.QuoteMeta(function), regexp.QuoteMeta(argument)))
	return slices.ContainsFunc(sources, func(source plugin.Source) bool {
		return slices.Contains(source.Families, family) && pattern.MatchString(source.Text)
	})
}

// checkEnvironments looks at saltenv= and pillarenv=, where they mean what they usually do, and at the config's pillarenv.
func (r *jobRun) checkEnvironments() error {
	named := func(key string) string {
		value := r.job.Args.Keywords.Get(key)
		if value == nil || r.function == nil || !r.function.Is(module.OtherPillar) && !r.function.Spec().Takes(key) {
			return ""
		}
		return data.Str(value)
	}
	pillarenv, cfg := named("pillarenv"), r.site.Config
	if !r.job.Args.Keywords.Has("pillarenv") && !r.function.Is(module.NoPillar) && cfg.Pos("pillar_roots").File != "" {
		pillarenv = cfg.Opts.Text("pillarenv")
	}
	return r.site.CheckEnvironments(named("saltenv"), pillarenv)
}

// unknownFunction tells apart the usual ways to get there.
func (r *jobRun) unknownFunction() error {
	name, target := r.job.Function, r.job.Target.Expression
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	var hint string
	switch {
	case state.Lookup(name) != nil:
		hint = fmt.Sprintf("it is a state, to run as: state.single %s NAME", name)
	case exists(target) && exists(name):
		hint = "quote the target, as in '*', or the shell replaces it with the names of files"
	case module.Lookup(target) != nil:
		hint = fmt.Sprintf("name the hosts first, as in: xssh '*' %s", target)
	case !strings.Contains(name, "."):
		hint = "a shell command goes after cmd.run, in quotes"
	default:
		return (&module.Env{Custom: r.site.Plugins}).Missing(name)
	}
	return fmt.Errorf("there is no function %q: %s", name, hint)
}
