package topfile

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site"
)

// Tree reads the top files of one set of roots, for any number of hosts at once.
type Tree struct {
	site  *site.Site
	files fileserver.Files
	known memo.Table
}

// NewTree returns the Tree of a site's file roots or pillar roots.
func NewTree(s *site.Site, files fileserver.Files) *Tree { return &Tree{site: s, files: files} }

// Read renders the top file of one saltenv and then those that it includes.
// It returns none if there is no such file.
func (t *Tree) Read(ctx context.Context, env *module.Env, saltenv, path string) ([]*File, error) {
	ref := fileserver.Ref{Saltenv: saltenv, Path: strings.TrimLeft(strings.TrimPrefix(path, "salt://"), "/")}
	text, err := fileserver.ReadText(ctx, t.files, ref)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	top, err := t.render(ctx, env, ref, text)
	if err != nil {
		return nil, err
	}
	files := []*File{top}
	var done []string
	for _, pattern := range top.includes {
		names, err := t.Expand(ctx, saltenv, pattern)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			t.Warn(top.includePos, "there is no top file "+pattern+" to include")
		}
		for _, name := range names {
			if slices.Contains(done, name) {
				continue
			}
			done = append(done, name)
			included, err := t.readIncluded(ctx, env, saltenv, name)
			if err != nil {
				return nil, err
			}
			files = append(files, included)
		}
	}
	return files, nil
}

func (t *Tree) readIncluded(ctx context.Context, env *module.Env, saltenv, name string) (*File, error) {
	ref, text, err := fileserver.FindSLS(ctx, t.files, saltenv, name)
	if err != nil {
		return nil, err
	}
	file, err := t.render(ctx, env, ref, text)
	if err == nil && len(file.includes) > 0 {
		t.Warn(file.includePos, "as in Salt, an included top file cannot include others")
	}
	return file, err
}

func (t *Tree) render(ctx context.Context, env *module.Env, ref fileserver.Ref, text string) (*File, error) {
	parse := func() (*File, error) {
		document, err := render.Data(ctx, env, render.Source{Ref: ref, Name: FileName(ref), Text: text})
		if err != nil {
			return nil, err
		}
		return parser{pos: document.Pos}.file(document.Value)
	}
	// A top file with a line for each of 10,000 hosts must not be built 10,000 times.
	type plainKey fileserver.Ref
	if plain, _ := memo.Get(&t.known, plainKey(ref), func() (bool, error) { return t.isPlainYAML(text), nil }); plain {
		ctx = context.WithoutCancel(ctx)
		return memo.Get(&t.known, ref, parse)
	}
	return parse()
}

func (t *Tree) isPlainYAML(text string) bool {
	opts := t.site.Config.Opts
	return opts.Text("renderer") == "jinja|yaml" && opts.Map("jinja_env").Len()+opts.Map("jinja_sls_env").Len() == 0 &&
		!slices.ContainsFunc([]string{"{{", "{%", "#!"}, func(mark string) bool { return strings.Contains(text, mark) })
}

// FileName names a file in messages, with its saltenv unless that is base.
func FileName(ref fileserver.Ref) string {
	if ref.Saltenv == "base" {
		return ref.Path
	}
	return ref.Saltenv + ":" + ref.Path
}

// Expand returns the SLS names that match a name or glob, sorted. The caller must not change them.
func (t *Tree) Expand(ctx context.Context, saltenv, pattern string) ([]string, error) {
	type listKey string
	all, err := memo.Get(&t.known, listKey(saltenv), func() ([]string, error) {
		return fileserver.ListSLS(context.WithoutCancel(ctx), t.files, saltenv)
	})
	if err != nil {
		return nil, err
	}
	if !glob.IsPattern(pattern) {
		if i, found := slices.BinarySearch(all, pattern); found {
			return all[i : i+1 : i+1], nil
		}
		return nil, nil
	}
	return memo.Get(&t.known, [2]string{saltenv, pattern}, func() ([]string, error) {
		return slices.Clip(slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !glob.Match(pattern, name) })), nil
	})
}

// Leniency says which faulty targets only get a warning, and pick no host.
type Leniency int

const (
	// Strict lets none pass, since some host would go without what the target assigns.
	Strict Leniency = iota
	// PassRetired lets pass a target that is nothing but a group, if no group has a name like it. Real trees keep such lines.
	PassRetired
	// PassBroken lets pass any broken expression or unknown group.
	PassBroken
)

func (e *Entry) namesRetiredGroup(err error) bool {
	unknown, ok := errors.AsType[*match.UnknownGroupError](err)
	return ok && unknown.Hint == "" && unknown.Name == strings.TrimPrefix(e.Target, "N@")
}

// Matching returns the entries that pick the host.
func (t *Tree) Matching(env *module.Env, entries []*Entry, leniency Leniency) ([]*Entry, error) {
	subject := t.site.Subject(env)
	var matching []*Entry
	var errs []error
	for _, entry := range entries {
		switch matched, err := entry.expression.Matches(&subject); {
		case matched:
			matching = append(matching, entry)
		case err == nil:
		case leniency == PassRetired && entry.namesRetiredGroup(err),
			leniency == PassBroken && (errors.Is(err, match.ErrMalformed) || errors.Is(err, match.ErrUnknownGroup)):
			t.Warn(entry.Pos, "this target matches no host: "+err.Error())
		default:
			errs = append(errs, &diag.Error{Pos: entry.Pos, Err: err})
		}
	}
	return matching, errors.Join(errs...)
}

// Warn logs a fault once a run, however many hosts meet it.
func (t *Tree) Warn(pos diag.Pos, message string) {
	type warningKey string
	message = diag.Errorf(pos, "%s", message).Error()
	if t.known.First(warningKey(message)) {
		t.site.Log.Warn(message)
	}
}
