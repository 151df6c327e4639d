package render_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site/roots"
	"github.com/xssh/xssh/internal/test/sitetest"
)

const tree = `
-- salt/app/map.jinja --
{% set where = tpldir ~ ' ' ~ tplfile %}
-- salt/app/part.jinja --
{# a comment #}
included: 1
-- salt/app/defaults.yaml --
ports: [80]
-- salt/app/bad.yaml --
a: 1
a: 2
-- salt/app/web/init.sls --
who: {{ who|default(sls) }}
-- salt/lib/util.jinja --
{% set util = 1 %}
-- salt/itself.sls --
{{ salt.slsutil.renderer('salt://itself.sls') }}
`

func newEnv(t *testing.T, opts string) *module.Env {
	t.Helper()
	env := module.NewEnv(data.Target{ID: "web1"})
	files, err := roots.Open(data.NewMap("base", []string{sitetest.Write(t, tree) + "/salt"}), roots.Options{})
	if err != nil {
		t.Fatal(err)
	}
	options, err := yamlio.Load("opts", "{"+opts+"}", yamlio.Salt)
	if err != nil {
		t.Fatal(err)
	}
	env.Files, env.Opts = files, options.(*data.Map)
	return env
}

func sls(text string) render.Source {
	return render.Source{Ref: fileserver.Ref{Saltenv: "base", Path: "app/init.sls"}, SLS: "app", Text: text}
}

// outcome returns the data that a text renders to, or the error.
func outcome(t *testing.T, env *module.Env, text string) string {
	document, err := render.Data(t.Context(), env, sls(text))
	if err != nil {
		return err.Error()
	}
	return data.Str(document.Value)
}

func TestData(t *testing.T) {
	for _, c := range []struct{ opts, text, want string }{
		{"", " \n", "{}"},
		{"", "#!/bin/sh\na: {{ 1 }}", "{'a': 1}"},
		{"", "#!yaml_jinja\na: {{ 1 }}", "{'a': 1}"},
		{"", "#!jinja | json\n[{{ 1 }}]", "[1]"},
		{"renderer: yaml", "a: '{{ 1 }}'", "{'a': '{{ 1 }}'}"},
		{"renderer_blacklist: [jinja]", "a: 1", `app/init.sls: renderer_blacklist or renderer_whitelist forbids the renderer "jinja"`},
		{"", "#!yaml|jinja\na: 1", `app/init.sls: the renderer "jinja" needs text, but the one before it gave a map`},
		{"allow_undefined: true", "a: x{{ nope }}", "{'a': 'x'}"},
		{"jinja_trim_blocks: true", "a: {% if 1 %}\nx{% endif %}", "{'a': 'x'}"},
		{"jinja_env: {variable_start_string: '<<'}", "a: x<<{{ 1 }}", "{'a': 'x<<1'}"},
		{"jinja_sls_env: {newline_sequence: x}", "a: 1", `app/init.sls: in jinja_sls_env, newline_sequence must be "\n", "\r\n" or "\r", not 'x'`},
		{"", "#!jinja|yaml\n#jinja2: {\"variable_start_string\": \"<<\"}\n\n<< nope }}", `app/init.sls:4: "nope" is not defined`},
		{"", "{% import 'lib/util.jinja' as u %}{% from './map.jinja' import where %}{{ where }}", "app ./map.jinja"},
		{"", "{% include 'app/maps.jinja' %}", `app/init.sls:1: cannot load 'app/maps.jinja': the environment base has no file app/maps.jinja (did you mean "app/map.jinja"?)`},
		{"", "{% include '../../master' %}", `app/init.sls:1: cannot load '../../master': it is outside the roots`},
		{"", "{{ salt['pillar.gte']('a') }}", `app/init.sls:1: salt has no member "pillar.gte" (did you mean "pillar.get"?); if Salt has it, set salt_python to borrow it`},
		{"", "{{ [salt['no.such']|default(none) is callable, salt.get('test.ping')(), 'no.such' in salt] }}", "[False, True, False]"},
		{"", "{{ salt.grains.filter_by({'default': 1, 'other': grains.nope}) }}", "1"},
		{"", "{{ salt.pillar.get('a', nope) }}", `app/init.sls:1: "nope" is not defined`},
		{"", "{{ [salt.nope is defined, salt.get('nope', 1), salt.pkg is defined] }}", "[False, 1, True]"},
		{"", "{{ salt.test.echo(nope) }}", `app/init.sls:1: "nope" is not defined`},
		{"", "{{ [nope]|json|default('d') }}", "d"},
		{"", "{% profile as 'x' %}{% set a = 1 %}{% endprofile %}{{ ifelse('db*', 0, 'web*', a, 2) }}", "1"},

		{"", "{{ salt.defaults.get('app:ports:0') }}", "80"},
		{"", "{{ [salt.cp.list_states(), salt.cp.list_master(prefix='app/d'), salt.cp.list_master_dirs()] }}", "[['app.web', 'itself'], ['app/defaults.yaml'], ['app', 'app/web', 'lib']]"},
		{"", "{{ [salt.cp.get_file_str('salt://app/defaults.yaml'), salt.cp.get_file_str('salt://nope'), salt.cp.hash_file('salt://nope')]|json }}", `['ports: [80]\n', False, '']`},
		{"", "{{ salt.cp.hash_file('salt://app/bad.yaml').hsum == 'a: 1\na: 2\n'|sha256 }}", "True"},
		{"", "{{ [salt.slsutil.findup('app/web', ['nope', 'map.jinja']), salt.slsutil.file_exists('app'), salt.slsutil.dir_exists('app')] }}", "['app/map.jinja', False, True]"},
		{"", "{{ salt.slsutil.renderer('salt://app/web/init.sls', who='me') }}", "{'who': 'me'}"},
		{"", "{{ salt.slsutil.serialize('yaml', {'b': [1], 'a': 'é'})|json }}", `a: "\xE9"` + "\nb: [1]"},
		{"", "{{ salt.slsutil.serialize('json', {'b': [1, 2], 'a': 'é'})|json }}", `{"b": [1, 2], "a": "é"}`},
		{"", "{{ salt.slsutil.deserialize('json', '[1]') }}", "[1]"},
		{"", "{{ salt.random.get_str(3, 'x') }}{{ salt.log.debug('x') }}", "xxxTrue"},
	} {
		if diff := cmp.Diff(c.want, outcome(t, newEnv(t, c.opts), c.text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.text, diff)
		}
	}
}

func TestErrorsMention(t *testing.T) {
	for text, wanted := range map[string][]string{
		"#!mako|yaml\na: 1": {`app/init.sls:1: there is no renderer "mako"`},
		"{# one #}\n{%- for i in [1, 2] %}\nkey: {{ i }}\n{%- endfor %}": {"app/init.sls:3: ", "2 | key: 1", ">    3 | key: 2"},
		"\n{% import_yaml 'app/bad.yaml' as bad %}":                      {"app/init.sls:2: app/bad.yaml: ", ">    2 | a: 2"},
		"{% include 'itself.sls' %}":                                     {"more than 16 deep"},
		"{{ '2001:db8::/32'|network_hosts }}":                            {"limit of 2000000 items"},
	} {
		got := outcome(t, newEnv(t, ""), text)
		for _, want := range wanted {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q is not in:\n%s", text, want, got)
			}
		}
	}
}

func TestPos(t *testing.T) {
	const text = "{% set a = 1 -%}\n\nfirst: 1\n{% for i in [1, 2] %}\nk{{ i }}: 1\n{% endfor %}\n{% include 'app/part.jinja' %}\n{{ 'x: 1\ny: 2' }}\nlast: 1\n"
	document, err := render.Data(t.Context(), newEnv(t, ""), sls(text))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	m := document.Value.(*data.Map)
	for key := range m.All() {
		got = append(got, fmt.Sprint(key, " ", document.Pos(m.Line(key))))
	}
	want := []string{
		"first app/init.sls:3", "k1 app/init.sls:5", "k2 app/init.sls:5", "included app/part.jinja:2",
		"x app/init.sls:8", "y app/init.sls:8", "last app/init.sls:10",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestChangesReachNoOtherRender(t *testing.T) {
	env := newEnv(t, "shared: [1]")
	for range 2 {
		document, err := render.Data(t.Context(), env, sls(`{% import_yaml 'app/defaults.yaml' as d %}
{% do d.ports.append(1) %}{% do opts.shared.append(2) %}{% do salt.config.get('shared').append(3) %}
{{ [d.ports, opts.shared] }}`))
		if err != nil || data.Repr(document.Value) != "[[80, 1], [1, 2, 3]]" {
			t.Fatalf("got %v, %v", document, err)
		}
		document.Value.(*data.List).Append("the caller's")
	}
}

func TestLazyGrainsStayLazy(t *testing.T) {
	env := newEnv(t, "")
	env.Grains.Set("os", "Debian")
	env.Grains.SetLazy("fqdn", func() data.Value {
		t.Error("the grain was computed")
		return nil
	})
	if got := outcome(t, env, "{{ [grains.os, 'fqdn' in grains, grains|length, salt.defaults.deepcopy(grains).os, grains.keys()|first] }}"); got != "['Debian', True, 2, 'Debian', 'os']" {
		t.Error(got)
	}
}

func TestWhatTouchesTheHostRunsThere(t *testing.T) {
	env := newEnv(t, "")
	var called []string
	env.Host = func(_ context.Context, function string, _ arg.List) (data.Value, error) {
		called = append(called, function)
		return data.NewMap("uid", 1), nil
	}
	outcome(t, env, `{% do ['sh'|which, 'a'|is_empty, 'a'|get_uid, 'localhost'|dns_check(1), salt.cp.get_file_str('/a'), salt.slsutil.renderer('/a')] %}`)
	want := []string{"cmd.which", "file.is_empty", "user.info", "network.dns_check", "cp.get_file_str", "slsutil.renderer"}
	if diff := cmp.Diff(want, called); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestText(t *testing.T) {
	env := newEnv(t, "jinja_sls_env: {trim_blocks: true}")
	source := render.Source{
		Ref: fileserver.Ref{Path: "app/motd"}, Text: "{% from './map.jinja' import where %}\n{{ where }} {{ sls is defined }} {{ a }}\n", Vars: data.NewMap("a", 1),
	}
	if got, err := render.Text(t.Context(), env, "jinja", source); got != "\napp ./map.jinja False 1\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := render.Text(t.Context(), env, "mako", source); fmt.Sprint(err) != `app/motd: xssh has no template engine "mako"; if Salt has it, set salt_python to borrow it` {
		t.Errorf("got %v", err)
	}
}
