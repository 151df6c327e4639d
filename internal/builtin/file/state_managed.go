package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.managed", Managed{
		Writing: defaultWriting, Replace: true, ContentsNewline: true, ContentsDelimiter: ":", AllowEmpty: true,
	}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Managed gives a file its content, owner and mode.
type Managed struct {
	Name   string     `arg:"name,required"` // The file's path.
	Source fetch.List `arg:"source"`        // Where the content comes from; of a list, the first that exists.
	fetch.Verify
	Ownership
	Mode  ModeOrKeep      `arg:"mode"`  // The permissions, or keep for those of the source.
	Attrs arg.Opt[string] `arg:"attrs"` // The attribute letters, as chattr takes them; i and a are lifted while this state changes the file.
	fetch.Template
	MakeDirs          bool       `arg:"makedirs"`           // Create missing parent directories.
	DirMode           arg.Mode   `arg:"dir_mode"`           // The mode of those directories; from mode unless given.
	Replace           bool       `arg:"replace"`            // Replace the content of a file that exists.
	Contents          data.Value `arg:"contents"`           // The content, as text or a list of lines.
	ContentsPillar    data.Value `arg:"contents_pillar"`    // The pillar key, or keys, holding the content.
	ContentsGrains    data.Value `arg:"contents_grains"`    // The grain, or grains, holding the content.
	ContentsNewline   bool       `arg:"contents_newline"`   // End the contents with a newline.
	ContentsDelimiter string     `arg:"contents_delimiter"` // What separates the levels of a pillar key or grain.
	AllowEmpty        bool       `arg:"allow_empty"`        // Accept empty contents.
	textedit.Encoding
	Writing
	Checking
	Extra *data.Map `arg:"kwargs,extra"` // Further variables for a source's template.

	_ struct{} `unsupported:"selinux ignore_ordering ignore_whitespace ignore_comment_characters" inert:"keep_source env saltenv"`
}

// ModeOrKeep is a mode, or the word "keep".
type ModeOrKeep struct {
	arg.Mode
	keep bool
}

// Decode implements [arg.Decoder].
func (m *ModeOrKeep) Decode(v data.Value) error {
	if m.keep = strings.EqualFold(data.Str(v), "keep"); m.keep {
		return nil
	}
	return m.Mode.Decode(v)
}

// Sources implements [state.Sourcer].
func (s Managed) Sources() []state.Source { return s.Source.Sources(s.Engine.Use(state.Compared)) }

// Warnings implements [state.Warner].
func (s Managed) Warnings() []string { return s.Engine.Unused(s, s.Extra) }

func (s Managed) inlineContents() int {
	return len(slices.DeleteFunc([]data.Value{s.Contents, s.ContentsPillar, s.ContentsGrains}, func(v data.Value) bool { return v == nil }))
}

// Precheck implements [state.Prechecker].
func (s Managed) Precheck() error {
	switch given := s.inlineContents(); {
	case given+min(len(s.Source), 1) > 1:
		return errors.New("only one of source, contents, contents_pillar and contents_grains may be given")
	case given > 0 && s.Mode.keep:
		return errors.New("mode: keep needs a source to take the mode from")
	}
	return hostfs.CheckAbsolute(s.Name)
}

// Edits implements [state.Editor].
func (s Managed) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Managed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	f := wholeFile{Writing: s.Writing, Checking: s.Checking, path: path, makeDirs: s.MakeDirs, dirMode: s.DirMode}
	if s.inlineContents() > 0 {
		f.fromPillar = s.ContentsPillar != nil
		if f.content, err = s.inline(ctx, env); err != nil {
			return nil, err
		}
	}
	if f.skipped() {
		return state.Unchanged("%s does not exist, and create is false", path), nil
	}
	if f.perms, err = s.resolve(env); err != nil {
		return nil, err
	}
	if err := f.look(); err != nil {
		return nil, err
	}
	p, err := s.planFile(ctx, env, &f)
	if err == nil && s.Attrs.Set {
		err = planAttributes(ctx, p, &f, s.Attrs.Value)
	}
	return p, err
}

// planFile is the part that file.recurse shares, once the owner and the old file are known.
func (s Managed) planFile(ctx context.Context, env *module.Env, f *wholeFile) (*state.Plan, error) {
	f.perms.Mode = s.Mode.Mode
	if f.old != nil && !s.Replace {
		f.content = nil
	} else if len(s.Source) > 0 {
		watched, readSecret := secret.Watch(ctx) // for each file of a folder on its own
		if err := s.fromSource(watched, env, f); err != nil {
			return fetch.Postpone(ctx, env, err)
		}
		f.readSecret = readSecret()
	}
	return f.plan(ctx, env)
}

// sourced is a file's source, and the content that comes of it.
type sourced struct {
	found   *fetch.File
	content *content
}

type sourcedKey struct{ destination string }

// fromSource sets the content, which the second look neither fetches nor renders again.
func (s Managed) fromSource(ctx context.Context, env *module.Env, f *wholeFile) error {
	got, err := state.Once(ctx, sourcedKey{s.Name}, func() (got sourced, err error) {
		if got.found, err = fetch.Find(ctx, env, s.Source, s.Verify, f.path); err != nil {
			return got, err
		}
		if got.content = (&content{source: got.found}); s.Engine != "" {
			got.content, err = s.rendered(ctx, env, f, got.found)
		}
		return got, err
	})
	if err != nil {
		return err
	}
	if s.Mode.keep {
		f.perms.Mode = got.found.Mode
	}
	f.sourced, f.content = true, got.content
	return nil
}

func (s Managed) rendered(ctx context.Context, env *module.Env, f *wholeFile, found *fetch.File) (*content, error) {
	if found.Path != "" && f.old != nil {
		if template, err := os.Stat(found.Path); err == nil && os.SameFile(template, f.old) {
			return nil, fmt.Errorf("the source %s is the file itself, so rendering it would destroy the template", found)
		}
	}
	own := s.variables(found.URL, f.perms.User.Name, f.perms.Group.Name)
	if gathered := accumulatorsOf(env).variable(s.Name); gathered != nil {
		own.Set("accumulator", gathered)
	}
	text, err := s.Render(ctx, found, own)
	return &content{text: text}, err
}

// variables returns what the state tells its source's template.
func (s Managed) variables(url string, user, group data.Value) *data.Map {
	own := data.NewMap("name", s.Name, "source", url, "user", user, "group", group, "mode", nil, "attrs", nil)
	if s.Mode.Set {
		own.Set("mode", s.Mode.String())
	}
	if s.Attrs.Set {
		own.Set("attrs", s.Attrs.Value)
	}
	own.Update(s.Extra)
	return own
}

// inline returns the content that is given in the state, the pillar or the grains.
func (s Managed) inline(ctx context.Context, env *module.Env) (*content, error) {
	value, err := s.Contents, error(nil)
	switch {
	case s.ContentsPillar != nil:
		value, err = lookUp(env.Pillar, "pillar key", s.ContentsPillar, s.ContentsDelimiter)
	case s.ContentsGrains != nil:
		value, err = lookUp(env.Grains, "grain", s.ContentsGrains, s.ContentsDelimiter)
	}
	chunks := textedit.Chunks(value)
	raw, isBytes := value.(data.Bytes)
	switch {
	case err != nil:
		return nil, err
	case value == nil && s.AllowEmpty:
		return nil, nil // a null in the pillar leaves the content alone
	case !s.AllowEmpty && !data.Truth(value):
		return nil, errors.New("the contents are empty, and allow_empty is false")
	case len(chunks) == 0:
		return nil, errors.New("the contents are an empty list")
	case isBytes && !utf8.ValidString(string(raw)):
		if s.Engine != "" {
			return nil, errors.New("the contents are binary, and cannot be a template")
		}
		return &content{text: string(raw)}, nil
	}
	text := textedit.Terminated(chunks...)
	if !s.ContentsNewline {
		text = strings.TrimRight(text, "\n")
	}
	if text, err = s.RenderText(ctx, env, "the contents of "+s.Name, text, nil); err != nil {
		return nil, err
	}
	text, err = s.ToBytes(text)
	return &content{text: text}, err
}

// lookUp returns the value of one key, or those of several as lines.
func lookUp(tree *data.Map, what string, keys data.Value, delimiter string) (data.Value, error) {
	var lines []string
	for _, key := range textedit.Chunks(keys) {
		value, ok := nested.Get(tree, key, cmp.Or(delimiter, ":"))
		if !ok {
			value, ok = placeholder.AtPath(tree, strings.Split(key, cmp.Or(delimiter, ":")))
		}
		if !ok {
			return nil, fmt.Errorf("the %s %s does not exist", what, key)
		}
		if _, several := data.Items(keys); !several {
			return value, nil
		}
		if value == nil {
			return nil, fmt.Errorf("the %s %s is null", what, key)
		}
		lines = append(lines, textedit.Chunks(value)...)
	}
	return strings.Join(lines, "\n"), nil
}
