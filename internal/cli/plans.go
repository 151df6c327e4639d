package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/config"
)

// freeKeywords say how a run goes and not what it does, so they can be given with --apply-plan.
var freeKeywords = []string{"test", "queue", "concurrent", "failhard"}

// planning is what the flags about plans make of a job.
type planning struct {
	applied *planfile.Plan // with --apply-plan
	draft   *planfile.Plan // with --save-plan, as are the path and the key
	path    string
	key     *planfile.Key
}

func keyDir(cfg *config.Config) string { return cfg.Opts.Text("pki_dir") }

// plannedJob is [invocation.job] for a command line that may save or apply a plan.
func (in invocation) plannedJob(cfg *config.Config, s settings) (job controller.Job, p planning, err error) {
	f := in.flags
	if undo := f.gave("undoable", "rollback-on-fail", "guard-login"); undo != "" && f.savePlan.Set {
		return job, p, fmt.Errorf("a plan does not remember --%s: give it with --apply-plan", undo)
	}
	if f.applyPlan.Set {
		if p.applied, err = f.openPlan(cfg, s); err != nil {
			return job, p, err
		}
		replayed := *f
		if replayed.words, err = replay(p.applied, f.words); err != nil {
			return job, p, err
		}
		in.flags, s.NoParse = &replayed, p.applied.NoParse
	}
	if job, err = in.job(s); err != nil {
		return job, p, err
	}
	if p.applied != nil {
		job.Plan, job.Target = p.applied, p.applied.Target
	}
	if job.SavePlan = f.savePlan.Set; !job.SavePlan {
		return job, p, nil
	}
	if err := report.CheckWritable(f.savePlan.Value); err != nil {
		return job, p, fmt.Errorf("--save-plan %s: %w", f.savePlan.Value, err)
	}
	p.path, p.draft = f.savePlan.Value, &planfile.Plan{Target: job.Target, Function: job.Function, NoParse: s.NoParse, Local: f.local}
	p.draft.Args = withoutKeyword(f.words[len(f.words)-len(job.Args.Positional)-job.Args.Keywords.Len():], "test")
	if module.Lookup(job.Function).Is(module.AlwaysDry) {
		p.draft.Function = "state.apply" // what such a function is the dry run of
	}
	p.key, err = planfile.EnsureKey(keyDir(cfg))
	return job, p, err
}

func (f *flags) openPlan(cfg *config.Config, s settings) (*planfile.Plan, error) {
	if f.matchers != nil || f.hosts || f.changedSince.Set || f.offline || s.Raw || f.savePlan.Set {
		return nil, errors.New("a plan names its hosts and its states, so --apply-plan takes no flag that chooses them, nor --offline or --save-plan")
	}
	file, err := planfile.Read(f.applyPlan.Value)
	if err != nil {
		return nil, err
	}
	key, err := planfile.FindKey(keyDir(cfg))
	if err != nil {
		return nil, err
	}
	switch {
	case file.Local && !f.local:
		return nil, fmt.Errorf("%s was made with --local, and must be applied with it", f.applyPlan.Value)
	case f.local && !file.Local:
		return nil, fmt.Errorf("%s was made over SSH, and cannot be applied with --local", f.applyPlan.Value)
	}
	return file.Open(key)
}

// replay returns the words of the plan's command line, with those that are given now.
func replay(plan *planfile.Plan, given []string) ([]string, error) {
	args := plan.Args
	for _, word := range given {
		keyword, _, found := strings.Cut(word, "=")
		if !found || !slices.Contains(freeKeywords, keyword) {
			return nil, fmt.Errorf("a plan names its hosts and its states, so --apply-plan takes only %s as arguments, not %q", oneOf(freeKeywords), keyword)
		}
		args = withoutKeyword(args, keyword)
	}
	words := slices.Concat([]string{plan.Function}, args, given)
	if !plan.Local {
		words = slices.Insert(words, 0, plan.Target.Expression)
	}
	return words, nil
}

func withoutKeyword(words []string, keyword string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		key, _, isKeyword := saltrun.CutKeyword(word)
		return isKeyword && key == keyword
	})
}

// save writes the plan, if one was asked for. Half a plan is never written.
func (p planning) save(ctx context.Context, summary controller.Summary) error {
	if p.draft == nil {
		return nil
	}
	err := errors.New("the run was interrupted")
	if p.draft.Hosts = summary.Planned; ctx.Err() == nil {
		err = planfile.Write(p.path, p.draft, p.key)
	}
	if err != nil {
		return fmt.Errorf("the plan %s was not saved: %w", p.path, err)
	}
	return nil
}
