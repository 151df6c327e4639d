package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/builtin/file"
	_ "github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site/roots"
)

func TestWhatIsRefusedBeforeAnyChange(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"plain.j2": "for each node: {{ grains.node }}", "reads.j2": "{{ node }}", "tree/outer.j2": "{% include '../reads.j2' %}",
		"_states/own.py": "def thing(name, requires=None, **kwargs): pass", "_modules/own.py": "def call(create=False): pass",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	env := newEnv()
	files, err := roots.Open(data.NewMap("base", dir), roots.Options{})
	if err != nil {
		t.Fatal(err)
	}
	sources, err := plugin.Scan(t.Context(), files, plugin.Folders{})
	if err != nil {
		t.Fatal(err)
	}
	env.Files, env.Custom = files, plugin.ForFleet(sources)

	const slot = "'__slot__:salt:test.echo(x)'"
	for declaration, want := range map[string]string{
		"cmd.run: [unles: 'true']":                       `"unles" (did you mean "unless"?)`,
		"cmd.run: [only_if: 'true']":                     `"onlyif"`,
		"cmd.run: [create: /x]":                          `"creates"`,
		"cmd.run: [cdw: /x]":                             `"cwd"`,
		"cmd.run: [Test: True]":                          `"test"`,
		"cmd.run: [text: True]":                          `"test"`,
		"cmd.run: [retry: {atempts: 2}]":                 `"attempts"`,
		"test.nop: [requires: [a]]":                      `"require"`,
		"file.directory: [mdoe: 700]":                    `"mode"`,
		"file.directory: [unless: 'true', timeuot: 1]":   `"timeout"`,
		"file.managed: [replce: False]":                  `"replace"`,
		"file.managed: [selinx: {a: b}]":                 `"selinux"`,
		"file.managed: [mdoe: 600, user: " + slot + "]":  `"mode"`,
		"own.thing: [onlyf: 'true']":                     `"onlyif"`,
		"module.run: [name: cmd.run, cmd: x, cdw: /]":    `"cwd"`,
		"module.run: [test.ping: [], onchange: [a]]":     `"onchanges"`,
		"module.run: [file.remove: [/x, test: True]]":    "no dry run",
		"module.run: [test.pign: [" + slot + "]]":        `no function "test.pign"`,
		"module.run: [saltutil.runner: [x]]":             "only on the controller",
		"module.run: [cmd.run: [x, template: mako]]":     `"mako"`,
		"test.nop: [unless: [{fun: test.ping, txt: a}]]": `"txt"`,

		"file.managed: [source: 'salt://plain.j2', template: jinja, node: 600]":   "put it under context",
		"file.managed: [source: 'salt://plain.j2', template: cheetah]":            `"cheetah"`,
		"file.managed: [template: jinga, user: " + slot + "]":                     `"jinja"`,
		"file.managed: [source: ['salt://plain.j2', 's3://a/b']]":                 "s3://",
		"file.managed: [source: 'https://127.0.0.1/a', source_hash: 'ftp://a/b']": "ftp://",
		"cmd.script: [name: 'swift://a/b x']":                                     "swift://",
		"file.serialize: [serializer: json, serializer_opts: [separators: [a]]]":  "separators",
		"file.serialize: [merge_if_exists: True, deserializer_opts: [hook: x]]":   `"hook"`,

		"file.managed: [source: 'salt://reads.j2', template: jinja, node: a, port: 1]": "",
		"file.recurse: [source: 'salt://tree', template: jinja, node: a]":              "",
		"file.managed: [template: " + slot + ", source: " + slot + "]":                 "",
		"test.nop: [user: a, text: b, match: c]":                                       "",
		"cmd.run: [colour: red]":                                                       "",
		"own.thing: [requires: a]":                                                     "",
		"module.run: [name: own.call, create: True]":                                   "",
		"module.run: [test.echo: [" + slot + "]]":                                      "",
		"module.run: [mine.get: ['*', a]]":                                             "",
	} {
		_, err := newGraph(t.Context(), env, chunksOf(t, "/a: {"+declaration+"}")).check("")
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "\n") {
			t.Errorf("%s gives the error %v, want %q", declaration, err, want)
		}
	}
}
