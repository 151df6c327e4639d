package cp

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestCopyingToTheHost(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "web") }))
	defer web.Close()
	host := statetest.New(t)
	host.Env.Opts.Set("cachedir", host.Path("cache"))
	host.Serve("a/kit/web1", "{{ x }}")
	host.Serve("a/kit/void/", "")
	for _, c := range []struct {
		function string
		args     []any
		keywords *data.Map
		want     string
	}{
		{"cp.get_file", []any{"salt://a/kit/{{ grains.id }}", host.Path("new") + "/"}, data.NewMap("makedirs", true, "template", "jinja"), "@/new/web1"},
		{"cp.get_file", []any{"salt://no", host.Path("no")}, nil, ""},
		{"cp.get_dir", []any{"salt://a/kit", host.Dir}, nil, "['@/kit/void', '@/kit/web1']"},
		{"cp.get_template", []any{"salt://a/kit/web1", host.Path("t")}, data.NewMap("x", 1), "@/t"},
		{"cp.get_url", []any{web.URL, nil}, nil, "web"},
		{"cp.get_url", []any{web.URL, host.Path("u")}, nil, "@/u"},
		{"cp.cache_file", []any{"salt://a/kit/web1"}, nil, "@/cache/files/base/a/kit/web1"},
		{"cp.cache_file", []any{"salt://no"}, nil, "False"},
	} {
		result, err := host.Env.Call(t.Context(), c.function, arg.List{Positional: c.args, Keywords: c.keywords})
		if got := strings.ReplaceAll(data.Str(result), host.Dir, "@"); err != nil || got != c.want {
			t.Errorf("%s%v gave %q and the error %v, want %q", c.function, c.args, got, err, c.want)
		}
	}
	files := map[string]string{}
	for name, shown := range host.Tree() {
		if !strings.HasSuffix(shown, " /") {
			files[name] = shown
		}
	}
	want := map[string]string{"new/web1": "644 {{ x }}", "kit/web1": "644 {{ x }}", "t": "600 1", "u": "644 web", "cache/files/base/a/kit/web1": "644 {{ x }}"}
	if diff := cmp.Diff(want, files); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsMissingCountsAsAFailure(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("cachedir", host.Path("cache"))
	host.Serve("a/file", "text")
	host.Serve("a/void/", "")
	for function, c := range map[string]struct {
		there string
		more  []any
	}{
		"cp.get_file": {"file", []any{host.Dir}}, "cp.get_dir": {"void", []any{host.Dir}}, "cp.get_url": {"file", nil}, "cp.get_template": {"file", []any{host.Dir}},
		"cp.cache_file": {"file", nil}, "cp.cache_files": {"file", nil}, "cp.cache_dir": {"void", nil},
		"cp.get_file_str": {"file", nil}, "cp.hash_file": {"file", nil}, "cp.stat_file": {"file", nil},
	} {
		for _, name := range []string{c.there, "nothing"} {
			ctx, failed := module.TrackFailure(t.Context())
			if _, err := host.Env.Call(ctx, function, arg.Of(append([]any{"salt://a/" + name}, c.more...)...)); err != nil || failed() != (name == "nothing") {
				t.Errorf("%s of %s: failed is %t, and the error %v", function, name, failed(), err)
			}
		}
	}
}

func TestTheCache(t *testing.T) {
	host := statetest.New(t)
	host.Env.Opts.Set("cachedir", host.Path("cache"))
	for _, name := range []string{"kit/a.conf", "kit/b.txt", "kit/c.conf", "kit/void/", "kitchen"} {
		host.Serve(name, "")
	}
	own, served := host.Write("own", "mine"), host.Path("cache/files/base")
	list := func(names ...string) string {
		return "['" + served + "/" + strings.Join(names, "', '"+served+"/") + "']"
	}
	moduletest.CheckIn(t, host.Env, []moduletest.Case{
		{Function: "cp.list_minion", Want: "[]"},
		{Function: "cp.is_cached", Args: arg.Of("salt://kit/a.conf"), Want: ""},
		{Function: "cp.cache_dest", Args: arg.Of("salt://kit/a.conf"), Want: served + "/kit/a.conf"},
		{Function: "cp.cache_dest", Args: arg.Of("https://me:pw@example.test/a"), Want: host.Path("cache/extrn_files/base/example.test/a")},
		{Function: "cp.cache_dir", Args: arg.Of("salt://kit", nil, true, "*.conf", "E@/c"), Want: list("kit/a.conf", "kit/void")},
		{Function: "cp.is_cached", Args: arg.Of("salt://kit/a.conf"), Want: served + "/kit/a.conf"},
		{Function: "cp.cache_files", Args: arg.Of("salt://kitchen,salt://no"), Want: "['" + served + "/kitchen', False]"},
		{Function: "cp.list_minion", Want: list("kit/a.conf", "kitchen")},
		{Function: "cp.cache_master", Want: list("kit/a.conf", "kit/b.txt", "kit/c.conf", "kitchen")},
		{Function: "cp.cache_local_file", Args: arg.Of(own), Want: host.Path("cache/localfiles") + own},
		{Function: "cp.is_cached", Args: arg.Of(own), Want: host.Path("cache/localfiles") + own},
	})
	host.Want("cache/localfiles"+own, "mine")
}

func TestASlipIsNotTakenForAVariable(t *testing.T) {
	h := statetest.New(t)
	h.Serve("dir/file", "text")
	for function, url := range map[string]string{"cp.get_file": "salt://dir/file", "cp.get_dir": "salt://dir"} {
		args := arg.List{Positional: []data.Value{url, h.Dir}, Keywords: data.NewMap("saltnev", "dev")}
		moduletest.CheckIn(t, h.Env, []moduletest.Case{{Function: function, Args: args, WantErr: `did you mean "saltenv"`}})
	}
}
