package plainjinja

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/secret"
)

func TestYAML(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "lib.jinja"), []byte("{% set port = 80 %}"), 0o600); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "a.yml")
	for text, want := range map[string]string{
		"{% from 'lib.jinja' import port %}a: {{ port }}{{ nope }}\nb: {{ id }}": "{'a': 80, 'b': 'web1'}",
		"\xff\xfe{\x00{\x001\x00}\x00}\x00":                                      "1",
		"{% include '../a.yml' %}":                                               "file does not exist",
		"{# one\ntwo #}a: 1\na: 2":                                               "a.yml:3: conflicting ID 'a': the key is already on line 1",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		document, err := new(Loader).YAML(t.Context(), module.NewEnv(data.Target{}), dir, path, data.NewMap("id", "web1"))
		if err != nil && !strings.HasSuffix(err.Error(), want) || err == nil && data.Str(document.Value) != want {
			t.Errorf("%q: got %v, %v; want %s", text, document, err, want)
		}
	}
}

func TestWhatATemplateMakesOfASecretIsHiddenToo(t *testing.T) {
	dir, env := t.TempDir(), module.NewEnv(data.Target{})
	path := filepath.Join(dir, "a.yml")
	if err := os.WriteFile(path, []byte("{{ password | reverse }}"), 0o600); err != nil {
		t.Fatal(err)
	}
	env.Secrets = new(secret.Set)
	env.Secrets.Add("correct-horse")
	printed, err := new(Loader).Text(t.Context(), env, dir, path, data.NewMap("password", "correct-horse"))
	if err != nil {
		t.Fatal(err)
	}
	if shown := env.Secrets.Hide(printed.Text); printed.Text != "esroh-tcerroc" || shown != secret.Mask {
		t.Errorf("%q is shown as %q", printed.Text, shown)
	}
}
