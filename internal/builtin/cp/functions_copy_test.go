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
