package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/salt/secret"
)

// taker renders one host's templates, one after another, and notes what each had to do without.
type taker struct {
	Options
	fileserver.Files
	given      *module.Env
	env        *module.Env // given, with the taker in between
	inspection engine.Inspection

	lacked string   // why the render under way cannot be believed
	asked  string   // the first function that it has called on the host
	grains []string // the unknown grains that it has read
	texts  []string // the files that it has read
}

func newTaker(given *module.Env, options Options) *taker {
	env := *given
	t := &taker{Options: options, Files: given.Files, given: given, env: &env}
	env.Files, env.Memo = t, new(memo.Table)
	env.Host = func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		if t.Offline {
			return nil, t.lack(name + " needs the host")
		}
		t.asked = cmp.Or(t.asked, name)
		return given.Host(ctx, name, args)
	}
	env.Controller = func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		if !module.Lookup(name).Is(module.HostMayCall) {
			return nil, engine.OnlyOnController(name)
		}
		value, err := given.Controller(ctx, name, args)
		if errors.Is(err, ErrOffline) {
			_ = t.lack(name + " needs an answer that no run has seen")
		}
		return value, err
	}
	if t.Offline {
		env.Grains, env.Opts = env.Grains.Copy(), env.Opts.Copy()
		env.Opts.Set("grains", env.Grains)
		for _, key := range env.Grains.Keys() {
			if env.Grains.IsLazy(key) {
				t.grains = append(t.grains, data.Str(key))
			}
		}
	}
	t.begin()
	return t
}

// begin forgets the last render. A lazy grain tells only of its first reader, so those that were read are set anew.
func (t *taker) begin() {
	for _, name := range t.grains {
		t.env.Grains.SetLazy(name, func() data.Value {
			t.grains = append(t.grains, name)
			_ = t.lack(fmt.Sprintf("the grain %q needs the host", name))
			return nil
		})
	}
	t.lacked, t.asked, t.grains, t.texts = "", "", nil, t.texts[:0]
}

func (t *taker) lack(why string) error {
	t.lacked = cmp.Or(t.lacked, why)
	return errors.New(why)
}

// Stat implements [fileserver.Files]. A runner is not told where a file lies.
func (t *taker) Stat(ctx context.Context, ref fileserver.Ref) (fileserver.Info, error) {
	info, err := t.Files.Stat(ctx, ref)
	info.Origin = ""
	return info, err
}

// Read implements [fileserver.Files].
func (t *taker) Read(ctx context.Context, ref fileserver.Ref) (string, error) {
	text, err := t.Files.Read(ctx, ref)
	t.texts = append(t.texts, text)
	return text, err
}

// part finds a draft's source, and renders it if it is a template.
func (t *taker) part(ctx context.Context, s *State, draft fetch.Draft) Part {
	t.begin()
	part := Part{Text: draft.Text, inline: len(draft.URLs) == 0}
	var elsewhere string
	if !part.inline {
		part, elsewhere = t.find(ctx, s, draft.URLs)
	}
	part.Label, part.Path = cmp.Or(draft.Path, draft.Name, part.Label), draft.Path
	switch {
	case elsewhere != "":
		// What the host copies from there does not depend on the tree.
		part.silent = draft.Engine == ""
		_ = t.lack((&fetch.ElsewhereError{URL: elsewhere}).Error())
	case part.Err == nil && draft.Engine != "":
		t.render(ctx, s, &part, draft)
	}
	return t.judged(ctx, s, part, draft)
}

// find returns the first source that the file server has, and the first before it that only the host can look for.
func (t *taker) find(ctx context.Context, s *State, urls []string) (part Part, elsewhere string) {
	for _, url := range urls {
		ref, served := fileserver.ParseURL(url, s.Saltenv)
		if !served {
			elsewhere = cmp.Or(elsewhere, url)
		} else if part = t.copied(ctx, ref); !errors.Is(part.Err, fs.ErrNotExist) {
			return part, elsewhere
		}
	}
	if elsewhere != "" {
		part = Part{Label: "its source"}
	}
	return part, elsewhere
}

func (t *taker) render(ctx context.Context, s *State, part *Part, draft fetch.Draft) {
	source, err := draft.Load(ctx, t.env)
	if part.Err = err; err != nil || source.Text == "" { // binary data is copied
		return
	}
	t.texts = append(t.texts[:0], source.Text)
	ctx = render.WithoutStages(ctx, func(name string) error { return t.lack("the " + name + " renderer runs on the host") })
	ctx, readSecret := secret.Watch(ctx)
	part.Text, part.Err = render.Text(ctx, t.env, string(draft.Engine), source)
	part.Source, part.ReadSecret = fileserver.Ref{}, readSecret()
	doubt := t.inspection.Doubt(t.texts)
	switch {
	case t.lacked != "":
	case s.Slots:
		doubt = "it uses __slot__ values, which only a run can fill in"
	case part.Err != nil && t.asked != "":
		doubt = "it fails, but another state may change what " + t.asked + " answers"
	case part.Err != nil && draft.IfMissing:
		doubt = "it fails, but is rendered only if the file is missing"
	}
	if t.lacked == "" && doubt != "" {
		t.lacked, part.silent = doubt, part.Err == nil
	}
}

// judged makes a part unknown if its render lacked something.
func (t *taker) judged(ctx context.Context, s *State, part Part, draft fetch.Draft) Part {
	if s.Slots && part.Err != nil {
		_ = t.lack("it uses __slot__ values, which only a run can fill in")
	}
	if t.lacked == "" || jinja.IsSyntaxError(part.Err) {
		if part.Err != nil {
			_, part.Inputs = t.template(ctx, s, draft)
		}
		return part
	}
	part.Unknown, part.Err = t.lacked, nil
	switch {
	case !part.silent:
		part.Source = fileserver.Ref{}
		part.Text, part.Inputs = t.template(ctx, s, draft)
	case draft.Engine != "":
		_, part.Inputs = t.template(ctx, s, draft)
	}
	return part
}

// template returns a draft's own text, and what sums up all that it may read.
func (t *taker) template(ctx context.Context, s *State, draft fetch.Draft) (text string, inputs func() string) {
	text = draft.Text
	env := t.given.InSaltenv(s.Saltenv)
	found, elsewhere := t.find(ctx, s, draft.URLs)
	opaque := draft.Engine != "" && (draft.Engine != "jinja" || elsewhere != "")
	if found.Source.Path != "" && found.Err == nil {
		text, found.Err = t.Files.Read(ctx, found.Source)
		opaque = opaque || found.Err != nil
	}
	variables := data.Tuple{draft.Context.Copy(), draft.Defaults.Copy()}
	if draft.Own != nil {
		variables = append(variables, draft.Own(""))
	}
	return text, func() string { return inputsOf(ctx, env, t.Shared, text, opaque) + data.Repr(variables) }
}

func samePath(a, b string) bool { return a != "" && path.Clean(a) == path.Clean(b) }

// mayWrite reports whether a state is named after a path, or after a folder above it.
func mayWrite(s *State, file string) bool {
	name := path.Clean(s.Low.Text("name"))
	return samePath(name, file) || strings.HasPrefix(path.Clean(file), strings.TrimSuffix(name, "/")+"/")
}

// Writers returns the states that give a file its whole content, each with only that part.
func (s *Snapshot) Writers(file string) (writers []State) {
	for _, state := range s.States {
		if i := slices.IndexFunc(state.Parts, func(part Part) bool { return samePath(part.Path, file) || part.Path != "" && part.Err != nil }); i >= 0 {
			state.Parts = state.Parts[i : i+1]
			writers = append(writers, state)
		}
	}
	return writers
}
