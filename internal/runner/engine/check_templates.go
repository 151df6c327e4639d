package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
)

// templateCheck renders the states' templates ahead of the run. A failure is a fault
// if the run would fail the same way, and a warning if the run may know more.
type templateCheck struct {
	env *module.Env
	Limits
	doubts []doubt
	grains *watchedGrains // if offline
	parsed map[parsedTemplate]bool
}

// parsedTemplate is one without a syntax error, also in those that it names. Many states use the same.
type parsedTemplate struct {
	ref          fileserver.Ref
	text, tpldir string
}

// check returns the faults of a state's templates, and adds to its warnings.
func (c templateCheck) check(ctx context.Context, n *node) error {
	bound, _ := n.boundAhead()
	if !fetch.HasEngine(bound) {
		return nil
	}
	finding := c.newRehearsal(n)
	drafts, err := fetch.DraftsOf(ctx, finding.env, bound)
	if err != nil {
		finding.texts = []string{err.Error()}
		return finding.judge("its template", err)
	}
	var errs []error
	for _, draft := range drafts {
		errs = append(errs, c.newRehearsal(n).render(ctx, draft))
	}
	return errors.Join(errs...)
}

// rehearsal is one render, with a record of what it lacked.
type rehearsal struct {
	templateCheck
	fileserver.Files
	node *node

	texts   []string // of all that it has read
	grain   string   // the first unknown one that it read
	refused string   // why it was stopped
	asked   string   // the first function that looked at the host
}

func (c templateCheck) newRehearsal(n *node) *rehearsal {
	env := *c.env
	r := &rehearsal{templateCheck: c, Files: env.Files, node: n}
	r.env, r.doubts = &env, slices.Clip(c.doubts)
	if n.bound == nil {
		r.doubts = append(r.doubts, doubt{always, "it uses __slot__ values, which only a run can fill in"})
	}
	env.Saltenv, env.Files = n.saltenv, r
	env.Host = func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		switch f := module.Lookup(name); {
		case c.Offline:
			return nil, r.refuse(name + " needs the host")
		case f == nil || f.Reach == module.ChangesHost || env.Claimed(name):
			return nil, r.refuse(name + " may change the host")
		case r.asked == "":
			r.asked = name
		}
		return c.env.Host(ctx, name, args)
	}
	env.Controller = func(_ context.Context, name string, _ arg.List) (data.Value, error) {
		if !module.Lookup(name).Is(module.HostMayCall) {
			return nil, OnlyOnController(name)
		}
		return nil, r.refuse(name + " needs other hosts")
	}
	if c.Offline {
		c.grains.lendTo(r)
	}
	return r
}

// OnlyOnController is the error for a function that a host may not ask the controller for.
func OnlyOnController(function string) error {
	return fmt.Errorf("%s runs only on the controller: call it from the command line or an SLS template", function)
}

func (r *rehearsal) refuse(why string) error {
	if r.refused == "" {
		r.refused = why
	}
	return errors.New(why)
}

func (r *rehearsal) lack(grain string) data.Value {
	if r.grain == "" {
		r.grain = grain
	}
	return nil
}

// Read implements [fileserver.Files].
func (r *rehearsal) Read(ctx context.Context, ref fileserver.Ref) (string, error) {
	text, err := r.Files.Read(ctx, ref)
	r.texts = append(r.texts, text)
	return text, err
}

func (r *rehearsal) render(ctx context.Context, draft fetch.Draft) error {
	if err := render.CheckEngine(r.env, string(draft.Engine)); err != nil {
		return err
	}
	source, err := draft.Load(ctx, r.env)
	if errors.As(err, new(*fetch.ElsewhereError)) {
		r.node.warn("its template was not checked: %v", err)
		return nil
	}
	if key := (parsedTemplate{source.Ref, source.Text, source.Vars.Text("tpldir")}); err == nil && draft.Engine == "jinja" && !r.parsed[key] {
		if err := render.CheckSyntax(ctx, r.env, source); err != nil {
			return err
		}
		r.parsed[key] = true
	}
	if r.texts = []string{source.Text}; err == nil {
		ctx = render.WithoutStages(ctx, func(name string) error { return r.refuse("the " + name + " renderer runs on the host") })
		_, err = render.Text(ctx, r.env, string(draft.Engine), source)
	}
	if err == nil {
		return r.judge(source.Name, nil)
	}
	for _, name := range draft.Later {
		r.doubts = append(r.doubts, doubt{`\b` + regexp.QuoteMeta(name) + `\b`, "other states give it " + name})
	}
	if draft.IfMissing {
		r.doubts = append(r.doubts, doubt{always, "it is rendered only if the file is missing"})
	}
	return r.judge(source.Name, err)
}

// judge returns the error of a render if it is a fault, and otherwise makes a warning of it.
func (r *rehearsal) judge(name string, err error) error {
	var why string
	switch {
	case jinja.IsSyntaxError(err):
		return err
	case r.grain != "" && r.NeverSeen:
		return fmt.Errorf("%s: %w", name, UnknownGrain(r.grain))
	case r.grain != "":
		why = fmt.Sprintf("the grain %q needs the host", r.grain)
	case r.refused != "":
		why = r.refused
	case err == nil:
		return nil
	default:
		if why = r.excuse(); why == "" {
			return err
		}
		first, _, _ := strings.Cut(err.Error(), "\n")
		why += ", and as things are it fails: " + first
	}
	r.node.warn("%s was checked only in part: %s", name, why)
	return nil
}

// excuse returns why a render that has failed may yet succeed in the run, or "".
func (r *rehearsal) excuse() string {
	if r.asked != "" {
		return "another state may change what " + r.asked + " answers"
	}
	return firstDoubt(r.doubts, r.texts)
}

// UnknownGrain is the error for a grain that an offline run has no value for.
func UnknownGrain(name string) error {
	return fmt.Errorf("the grain %q needs the host, and the run is --offline: set it in the roster", name)
}
