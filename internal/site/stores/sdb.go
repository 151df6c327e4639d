package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/sdb"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site/stores/vaultapi"
)

var drivers = []string{"env", "vault", "yaml"}

func isProfile(v data.Value) bool {
	m, _ := v.(*data.Map)
	return slices.Contains(drivers, m.Text("driver"))
}

func hasProfile(m *data.Map) bool {
	for _, value := range m.All() {
		if isProfile(value) {
			return true
		}
	}
	return false
}

// profile is a key of the config or the pillar that has a driver.
type profile struct {
	Driver string    `arg:"driver"`
	Files  []string  `arg:"files"`
	Merge  *data.Map `arg:"merge"`
	GPG    bool      `arg:"gpg"`
	_      struct{}  `inert:"patch"`
}

// address is a parsed sdb://PROFILE/KEY.
type address struct {
	profile
	uri, key string
}

func (s *Stores) parse(uri string, pillar *data.Map) (address, error) {
	name, key, _ := strings.Cut(strings.TrimPrefix(uri, sdb.Scheme), "/")
	a, settings := address{uri: uri, key: key}, cmp.Or(s.cfg.Opts.Map(name), pillar.Map(name))
	switch {
	case key == "":
		return a, fmt.Errorf("%s must have the form sdb://PROFILE/KEY", uri)
	case !settings.Has("driver"):
		var known []string
		for key, value := range s.cfg.Opts.All() {
			if isProfile(value) {
				known = append(known, data.Str(key))
			}
		}
		return a, fmt.Errorf("%s: the config has no profile %s with a driver%s", uri, name, diag.Suggest(name, known))
	case !isProfile(settings):
		return a, fmt.Errorf("%s: xssh has no sdb driver %s; it has %s", uri, settings.Text("driver"), strings.Join(drivers, ", "))
	}
	if name == "vault" && settings.Text("driver") == "vault" { // its other keys describe the server
		settings = data.NewMap("driver", "vault")
	}
	if _, err := arg.Bind(&a.profile, arg.List{Keywords: settings}); err != nil {
		return a, fmt.Errorf("%s: in the profile %s, %w", uri, name, err)
	}
	return a, nil
}

// Files returns the files that the config's profiles read.
func (s *Stores) Files() (paths []string) {
	for _, value := range s.cfg.Opts.All() {
		var files []string
		if isProfile(value) && arg.Decode(&files, value.(*data.Map).Get("files")) == nil {
			for _, file := range files {
				paths = append(paths, hostfs.Expand(file))
			}
		}
	}
	return paths
}

func (s *Stores) sdbGet(ctx context.Context, env *module.Env, args sdb.Get) (data.Value, error) {
	if !sdb.IsURI(args.URI) {
		if args.Strict {
			return nil, errors.New("the address must start with " + sdb.Scheme)
		}
		return args.URI, nil
	}
	a, err := s.parse(data.Str(args.URI), env.Pillar)
	switch {
	case err != nil:
		return nil, err
	case s.withheld:
		return s.standIn(ctx, a)
	}
	return s.read(ctx, env.Secrets, a)
}

// setting looks up a value of the config or the roster. xssh may need it to work at all,
// so even under --no-decrypt it is read if it is at hand and takes no key.
func (s *Stores) setting(ctx context.Context, secrets *secret.Set, uri string) (data.Value, error) {
	a, err := s.parse(uri, nil)
	if err != nil {
		return nil, err
	}
	if !s.withheld {
		return s.read(ctx, secrets, a)
	}
	if a.Driver != "vault" && !a.GPG {
		if value, err := s.read(ctx, secrets, a); err == nil {
			return value, nil
		}
	}
	return s.standIn(ctx, a)
}

// read returns nil if the store is sound and has no such value.
func (s *Stores) read(ctx context.Context, secrets *secret.Set, a address) (value data.Value, err error) {
	switch a.Driver {
	case "env":
		if text, ok := os.LookupEnv(a.key); ok {
			value = text
		}
	case "vault":
		value, err = s.fromVault(ctx, a.key)
	default:
		value, err = s.fromYAML(ctx, a)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.uri, err)
	}
	secrets.AddAll(value)
	return value, nil
}

// fromVault takes PATH/KEY or PATH?KEY. If there is no secret at PATH, the whole may be the path of one.
func (s *Stores) fromVault(ctx context.Context, whole string) (data.Value, error) {
	path, key, found := strings.Cut(whole, "?")
	if last := strings.LastIndexByte(whole, '/'); !found && last > 0 {
		path, key = whole[:last], whole[last+1:]
	} else if !found {
		return nil, errors.New("the address must end with PATH/KEY")
	}
	stored, err := s.vaultSecret(ctx, path)
	value := stored.Values.Get(key)
	if errors.Is(err, vaultapi.ErrNotFound) && !found {
		stored, err = s.vaultSecret(ctx, whole)
		value = stored.Values
	}
	if errors.Is(err, vaultapi.ErrNotFound) {
		return nil, nil
	}
	return value, err
}

func (s *Stores) fromYAML(ctx context.Context, a address) (data.Value, error) {
	merged, err := s.mergedFiles(ctx, a.profile)
	if err != nil {
		return nil, err
	}
	value, _ := nested.Get(merged, a.key, ":")
	if value = data.Clone(value); !a.GPG {
		return value, nil
	}
	env := module.NewEnv(data.Target{})
	env.Opts, env.Secrets = s.cfg.Opts.Copy(), s.secrets
	env.Opts.Delete(placeholder.Setting) // with it, only a credential gets here
	opened, err := render.Step(ctx, env, "gpg", render.Source{}, data.NewMap(a.key, value), "")
	values, _ := opened.(*data.Map)
	return values.Get(a.key), err
}

func (s *Stores) mergedFiles(ctx context.Context, p profile) (*data.Map, error) {
	type key struct {
		move    relocate.Move
		profile string
	}
	move := relocate.Of(s.cfg.Opts)
	return memo.GetWithin(ctx, s.work, key{move, fmt.Sprintf("%q %s", p.Files, data.Repr(p.Merge.Copy()))}, func() (*data.Map, error) {
		how := struct {
			Strategy  string `arg:"strategy"`
			Renderer  string `arg:"renderer"`
			JoinLists bool   `arg:"merge_lists|merge_list"`
		}{Strategy: "smart"}
		if _, err := arg.Bind(&how, arg.List{Keywords: p.Merge}); err != nil {
			return nil, fmt.Errorf("in merge, %w", err)
		}
		strategy, err := nested.ParseStrategy(how.Strategy, how.Renderer)
		if err != nil {
			return nil, err
		}
		if len(p.Files) == 0 {
			return nil, errors.New("the profile names no files")
		}
		merged := new(data.Map)
		for _, file := range p.Files {
			values, err := loadMap(move.IfCommitted(hostfs.Expand(file)))
			if err != nil {
				return nil, err
			}
			merged = nested.Merge(merged, values, strategy, how.JoinLists)
		}
		return merged, nil
	})
}

// loadMap gives only the place and the likely cause of a fault, since the parser may quote a secret.
func loadMap(path string) (*data.Map, error) {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	document, err := yamlio.Load(path, text, yamlio.Plain)
	pos := diag.Pos{File: path}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		pos = located.Pos
	}
	values, isMap := document.(*data.Map)
	if err != nil || !isMap && document != nil {
		return nil, diag.Errorf(pos, "it is not a map in valid YAML%s", yamlio.Advice(err))
	}
	return values.Copy(), nil
}

// standIn keeps the shape of what a file at hand holds, and changes with it.
func (s *Stores) standIn(ctx context.Context, a address) (data.Value, error) {
	if a.Driver != "yaml" {
		return placeholder.For(a.Driver, a.uri), nil
	}
	merged, err := s.mergedFiles(ctx, a.profile)
	if errors.Is(err, fs.ErrNotExist) {
		return placeholder.For(a.Driver, a.uri), nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", a.uri, err)
	}
	value, _ := nested.Get(merged, a.key, ":")
	return disguised(value, a.uri, placeholder.For("yaml", data.Repr(merged))), nil
}

// disguised replaces each value. A placeholder goes by all that the files hold, so that no guess at one value can be tested against it.
func disguised(v data.Value, path, all string) data.Value {
	switch t := v.(type) {
	case nil, bool:
		return v
	case *data.Map:
		m := t.Copy()
		for key, inner := range t.All() {
			m.Set(key, disguised(inner, path+":"+data.Str(key), all))
		}
		return m
	case *data.List:
		list := new(data.List)
		for i, item := range t.Items {
			list.Append(disguised(item, fmt.Sprintf("%s:%d", path, i), all))
		}
		return list
	case int64, float64:
		return placeholder.Number(path, all)
	}
	return placeholder.For("yaml", path, all)
}
