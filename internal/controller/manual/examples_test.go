package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/cli"
	"github.com/xssh/xssh/internal/controller/manual"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestExamplesPassAStrictCheck(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		testkit.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o644))
	}
	write("master", strings.ReplaceAll("{root_dir: @/var, file_roots: {base: [@/salt]}, pillar_roots: {base: [@/pillar]}}", "@", dir))
	write("roster", "{web1: {grains: {os: Debian, os_family: Debian}}, lb1: {}}")
	write("pillar/top.sls", "base: {'*': [db]}")
	write("pillar/db.sls", "db: {password: example}")
	write("salt/app.sls", "app: test.nop")

	for name, sls := range manual.Examples() {
		if state.Lookup(name) == nil || !strings.Contains(sls, "\n  "+name) {
			t.Errorf("the example of %s shows no such state", name)
		}
		for _, source := range regexp.MustCompile(`salt://(\S+)`).FindAllStringSubmatch(sls, -1) {
			if strings.Contains(sls, "file.recurse") {
				source[1] += "/index.html"
			}
			write("salt/"+source[1], "")
		}
		write("salt/example.sls", sls)
		args := []string{"--offline", "web1"}
		if module.Family(name) == "salt" {
			args = []string{"--run"}
		}
		var printed strings.Builder
		if status := cli.Main(append(args, "state.check", "example", "--strict", "-c", dir), &printed, &printed); status != 0 {
			t.Errorf("the example of %s: exit status %d\n%s", name, status, &printed)
		}
	}
}
