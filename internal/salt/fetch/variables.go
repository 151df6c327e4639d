package fetch

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// RefuseSlips returns an error for a keyword that is one slip away from an argument of a function, and that its
// template does not read. It asks for the template's text only if there is such a keyword. Ref may be empty.
func RefuseSlips(ctx context.Context, env *module.Env, spec *arg.Spec, keywords *data.Map, ref fileserver.Ref, read func(context.Context) (string, error)) error {
	ref.Saltenv = cmp.Or(ref.Saltenv, env.Saltenv, "base")
	for key := range keywords.All() {
		name := data.Str(key)
		meant := spec.Slip(name)
		if meant == "" {
			continue
		}
		text, err := read(ctx)
		if err != nil {
			return err
		}
		if !SearchFor(env, name).inText(ctx, ref, text) {
			return diag.Misspelt("argument", name, meant)
		}
	}
	return nil
}

// VariablePattern matches a use of a variable in code.
func VariablePattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^.\w])` + regexp.QuoteMeta(name) + `\b`)
}

// Search looks for a variable in templates, and in those that they name.
type Search struct {
	files fileserver.Files
	word  *regexp.Regexp
	seen  map[fileserver.Ref]bool
}

// SearchFor starts a search for a variable.
func SearchFor(env *module.Env, name string) Search {
	return Search{files: env.Files, word: VariablePattern(name), seen: map[fileserver.Ref]bool{}}
}

// InFile searches a served file, or those of a folder.
func (s Search) InFile(ctx context.Context, ref fileserver.Ref, isDir bool) bool {
	if isDir {
		ref.Path = strings.TrimRight(ref.Path, "/")
		entries, _ := s.files.List(ctx, ref) // a source that cannot be read fails its state
		return slices.ContainsFunc(entries, func(entry fileserver.Entry) bool {
			return !entry.Dir && s.InFile(ctx, fileserver.Ref{Saltenv: ref.Saltenv, Path: entry.Path}, false)
		})
	}
	if s.seen[ref] {
		return false
	}
	s.seen[ref] = true
	text, _ := s.files.Read(ctx, ref)
	return s.inText(ctx, ref, text)
}

func (s Search) inText(ctx context.Context, ref fileserver.Ref, text string) bool {
	tags := regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`).FindAllString(text, -1)
	if tags == nil {
		return s.word.MatchString(text) // it is Python, or has delimiters of its own
	}
	code := strings.Join(tags, "\n")
	others := regexp.MustCompile(`\b(?:include|extends|import|from)\s+["']([^"']+)["']`).FindAllStringSubmatch(code, -1)
	return s.word.MatchString(code) || slices.ContainsFunc(others, func(found []string) bool {
		other := fileserver.Ref{Saltenv: ref.Saltenv, Path: found[1]}
		if strings.HasPrefix(other.Path, ".") {
			other.Path = path.Join(path.Dir(ref.Path), other.Path)
		}
		return s.InFile(ctx, other, false)
	})
}
