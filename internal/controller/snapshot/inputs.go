package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
)

// What cannot be rendered or run ahead is judged by its inputs: if those are the same on two sides, so is what comes of
// them on one host. Its text tells which inputs it can reach. Every guess here errs towards more of them.

var words = sync.OnceValue(func() (w struct{ data, files, python, imports *regexp.Regexp }) {
	w.data = regexp.MustCompile(`pillar|grains|opts|config\W+(get|option|items)|\bmatch\W+(compound|filter_by|search_by|nodegroup|ipcidr)|template|\bsalt\[[^'"]|\bsalt\[[^]]*[~+%]`)
	w.files = regexp.MustCompile(`salt://|\b(cp|slsutil|defaults)\.|sls_exists|^#jinja2:|\bsalt\[[^'"]|\bsalt\[[^]]*[~+%]`)
	w.python = regexp.MustCompile(`\bsalt\W+(?:get\W+)?(\w+)`)
	w.imports = regexp.MustCompile(`\{%[-+]?\s*(?:from|import\w*|include|extends)\b\s*(?:["']([^"']*)["']\s*(?:as|import|with|without|ignore|[-+]?%\}))?`)
	return w
})

// reach is the inputs that some code can read, beside its own text.
type reach struct {
	data   bool     // the pillar, the grains and the options
	files  bool     // any file of the tree
	python []string // the families of the tree's modules, or anyFamily
}

var everything = reach{true, true, []string{anyFamily}}

func (r reach) isEmpty() bool { return !r.data && !r.files && r.python == nil }

func reachOf(text string) reach {
	files := words().files.MatchString(text)
	return reach{data: files || words().data.MatchString(text), files: files}
}

func (r reach) with(other reach) reach {
	return reach{r.data || other.data, r.files || other.files, slices.Concat(r.python, other.python)}
}

// sum returns a digest of the inputs.
func (r reach) sum(ctx context.Context, env *module.Env, shared *memo.Table) string {
	var code string
	if r.python != nil {
		modules := modulesOf(env, shared, r.python)
		r, code = r.with(modules.reach), modules.sum
	}
	parts := []string{code}
	if r.data {
		grains, opts := env.Grains.Copy(), env.Opts.Copy()
		for _, key := range grains.Keys() {
			if grains.IsLazy(key) { // it is the host's own
				grains.Delete(key)
			}
		}
		for _, key := range []string{"grains", "pillar", relocate.OptsKey} {
			opts.Delete(key)
		}
		parts = append(parts, data.Repr(data.NewList(env.Pillar, grains, opts, env.Groups)))
	}
	if r.files {
		for _, saltenv := range slices.Compact(slices.Sorted(slices.Values(append([]string{env.Saltenv}, env.Files.Envs()...)))) {
			parts = append(parts, treeSum(ctx, env.Files, shared, saltenv))
		}
	}
	return sumOf(relocate.Of(env.Opts).Restore(strings.Join(parts, "\x00")))
}

func sumOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// treeSum returns a digest of all the files of an environment. What cannot be read counts with its error.
func treeSum(ctx context.Context, files fileserver.Files, shared *memo.Table, saltenv string) string {
	type key string
	sum, _ := memo.Get(shared, key(saltenv), func() (string, error) {
		entries, err := files.List(ctx, fileserver.Ref{Saltenv: saltenv})
		hash := sha256.New()
		fmt.Fprintln(hash, err)
		for _, entry := range entries {
			if !entry.Dir {
				info, err := files.Stat(ctx, fileserver.Ref{Saltenv: saltenv, Path: entry.Path})
				fmt.Fprintf(hash, "%q %s %v\n", entry.Path, info.SHA256, err)
			}
		}
		return fmt.Sprintf("%x", hash.Sum(nil)), nil
	})
	return sum
}

// inputsOf sums up what a template can read. One that is opaque is not Jinja, or is not at hand.
func inputsOf(ctx context.Context, env *module.Env, shared *memo.Table, template string, opaque bool) string {
	// Other settings may make tags of what does not look like any.
	opaque = opaque || data.Truth(env.Opts.Get("jinja_env")) && strings.Contains(data.Repr(env.Opts.Get("jinja_env")), "_string") ||
		env.Opts.Map("jinja_env").Has("line_statement_prefix")
	var r reach
	if opaque {
		r = everything
	}
	texts, seen := []string{template}, map[string]bool{}
	for i := 0; i < len(texts); i++ {
		r = r.with(reachOf(texts[i]))
		for _, found := range words().python.FindAllStringSubmatch(texts[i], -1) {
			if env.Claimed(found[1] + ".") {
				r = r.with(reach{python: found[1:]})
			}
		}
		for _, found := range words().imports.FindAllStringSubmatch(texts[i], -1) {
			if name := found[1]; !seen[name] {
				seen[name] = true
				text, err := env.Files.Read(ctx, fileserver.Ref{Saltenv: env.Saltenv, Path: name})
				if texts = append(texts, text); err != nil || strings.HasPrefix(name, ".") {
					r = everything
				}
			}
		}
	}
	if r.files {
		r = everything
	}
	for _, key := range []string{"jinja_env", "jinja_trim_blocks", "jinja_lstrip_blocks", "allow_undefined"} {
		texts = append(texts, data.Repr(env.Opts.Get(key)))
	}
	return sumOf(strings.Join(texts, "\x00")) + r.sum(ctx, env, shared)
}

// AllInputs sums up all that a host's SLS files can read.
func AllInputs(ctx context.Context, env *module.Env, shared *memo.Table) string {
	return everything.sum(ctx, env, shared)
}

// CallInputs sums up what the answer to a call may depend on, beside the host and the arguments. For most calls it is empty.
func CallInputs(ctx context.Context, env *module.Env, shared *memo.Table, call state.Call) string {
	r := reachOfCall(env, call)
	for _, value := range call.Args.Positional {
		if family, ok := value.(string); ok && !strings.ContainsAny(family, "/. ") && env.Claimed(family+".") {
			r = r.with(reach{python: []string{family}}) // it may ask what a module offers
		}
	}
	if !r.isEmpty() {
		return r.sum(ctx, env, shared)
	}
	return ""
}

func reachOfCall(env *module.Env, call state.Call) reach {
	if data.Truth(call.Args.Keywords.Get("template")) {
		return everything
	}
	names := appendURLs(appendURLs(nil, data.Tuple(call.Args.Positional), 0), call.Args.Keywords, 0) != nil
	function := module.Lookup(call.Function)
	r := reach{data: names || function != nil && function.Reach == module.Pure && reachOf(call.Function).data, files: names}
	if env.Claimed(call.Function) {
		r.python = []string{module.Family(call.Function)}
	}
	return r
}

// programs returns the code that a state will run on the host, and what that may read.
func (t *taker) programs(ctx context.Context, s *State) (parts []Part) {
	var r reach
	var names []string
	host, _ := t.env.Custom.(*plugin.Host)
	addCode := func(kind plugin.Kind, function string) {
		for _, source := range host.Sources(kind) {
			if slices.Contains(source.Families, module.Family(function)) && !slices.ContainsFunc(parts, func(p Part) bool { return p.Text == source.Text }) {
				parts = append(parts, Part{Label: "_" + string(kind) + "/" + source.Name + ".py", Text: source.Text})
			}
		}
	}
	if name := s.Chunk.Function(); s.Function != nil && s.Function != state.Lookup(name) {
		r, names = reach{python: []string{module.Family(name)}}, append(names, name)
		r.data = slices.ContainsFunc(s.Low.Keys(), func(key data.Value) bool { return reachOf(data.Str(key)).data })
		if data.Truth(s.Low.Get("template")) {
			r = everything
		}
		addCode(plugin.States, name)
	} else if s.Low.Get("template") == "jinja" && len(s.Parts) == 0 {
		r, names = reachOf(s.Low.Text("name")+s.Low.Text("cwd")), append(names, "its template")
	}
	for _, call := range s.Calls {
		if own := reachOfCall(t.env, call); !own.isEmpty() {
			r, names = r.with(own), append(names, call.Function)
		}
		if t.env.Claimed(call.Function) {
			addCode(plugin.Modules, call.Function)
		}
	}
	if r.isEmpty() {
		return parts
	}
	env := t.given.InSaltenv(s.Saltenv)
	return append(parts, Part{
		Label: strings.Join(slices.Compact(names), ", "), Unknown: "it runs on the host", silent: true,
		Inputs: func() string { return r.sum(ctx, env, t.Shared) },
	})
}
