package controller

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestWhatIsNeverServedFromInsideAFileRoot(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	private := map[string]string{
		"etc/master": `
root_dir: ` + dir + `
file_roots: {base: [.]}
pillar_roots: {base: [pillar]}
gpg_keydir: gnupg
include: ../more.conf
ext_inventory: [yaml: hosts.yml]
ext_pillar: [reclass: {}, saltclass: {path: sc}, stack: stack/list.cfg, file_tree: {root_dir: ` + dir + `/tree}]`,
		"etc/roster": "web1: {priv: keys/web1}\nweb2: {user: ada, ssh_options: [IdentityFile=keys/%r]}", "hosts.yml": "hosts: {db1: {priv: keys/db1}}",
	}
	for name := range strings.FieldsSeq(`etc/master.d/a.conf etc/minion etc/agekeys/k etc/salt/pki/master/ssh/salt-ssh.rsa more.conf Saltfile gnupg/k
		keys/web1 keys/ada keys/db1 pillar/a.sls .git/config app/.git/HEAD sub/.git nodes/a.yml classes/a.yml sc/nodes/a.yml stack/a.yml
		tree/hosts/db1/pw var/cache/salt/master/xssh/grains/db1`) {
		private[name] = ""
	}
	public := []string{".gitignore", "app/init.sls", "app/roster", "etc/motd", "keys/web1.pub"}
	for _, name := range slices.AppendSeq(slices.Clone(public), maps.Keys(private)) {
		testkit.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		testkit.Check(t, os.WriteFile(name, []byte(private[name]), 0o644))
	}
	for link, target := range map[string]string{"app/key": "../keys/web1", "app/history": "../.git"} {
		testkit.Check(t, os.Symlink(target, link))
	}
	s := testkit.Must(site.New(t.Context(), testkit.Must(config.Load("etc", false)), slog.New(slog.DiscardHandler), site.Options{}))
	defer s.Close()
	c := testkit.Must(New(t.Context(), s, Options{}))
	defer c.Close()
	for _, name := range slices.AppendSeq([]string{"app/key", "app/history/config"}, maps.Keys(private)) {
		if _, err := c.hostFiles().Read(t.Context(), fileserver.Ref{Saltenv: "base", Path: name}); err == nil || !strings.Contains(err.Error(), "never served") {
			t.Errorf("%s: %v", name, err)
		}
	}
	var listed []string
	for _, entry := range testkit.Must(c.hostFiles().List(t.Context(), fileserver.Ref{Saltenv: "base"})) {
		if !entry.Dir {
			listed = append(listed, entry.Path)
		}
	}
	if !slices.Equal(listed, public) {
		t.Errorf("a host sees %q", listed)
	}
}
