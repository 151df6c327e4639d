package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

func load(t *testing.T, files map[string]string, over ...*Layer) (*Config, error) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(".", false, over...)
}

func TestFilesMergeAsInSalt(t *testing.T) {
	c, err := load(t, map[string]string{
		"master":             "\ufeffnodegroups: {lost: a}\r\nssh_user: a\r\nssh_port: 1\r\nroot_dir: /r\r\ncachedir: /c\r\nenvironment: qa\r\npillar_roots:\r\n",
		"master.d/1.conf":    "nodegroups: {one: a}\next_pillar: [a: 1]\ninclude: more/*",
		"master.d/2.conf":    "nodegroups: {two: b}\next_pillar: [b: 2]",
		"master.d/more/x":    "ssh_port: 2",
		"master.d/.old.conf": "ssh_port: 3",
	}, &Layer{Opts: data.NewMap("ssh_user", "flag")})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"nodegroups": "{'one': 'a', 'two': 'b'}", "ext_pillar": "[{'a': 1}, {'b': 2}]", "ssh_port": "2", "ssh_user": "flag",
		"cachedir": "/r/c", "extension_modules": "/r/c/extmods", "saltenv": "qa", "pillar_roots": "{'base': ['/srv/pillar', '/srv/spm/pillar']}",
	} {
		if got := c.Opts.Text(key); got != want {
			t.Errorf("%s is %s, not %s", key, got, want)
		}
	}
}

func TestFaultsNameTheFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nfileserver_backend: [roots, hgfs]": `master:2: xssh does not support the fileserver_backend "hgfs"`,
		"\nproviders: {pkg: yum}":                 "master:2: xssh does not support the setting providers",
		"file_roots: /srv/salt":                   "master:1: file_roots must be a map",
		"test: 'False'":                           "master:1: test must be True or False",
		"a: 1\na: 2":                              "master:2",
		"- a":                                     "must be a map of settings",
		"include: master":                         "master -> master",
	} {
		if _, err := load(t, map[string]string{"master": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
