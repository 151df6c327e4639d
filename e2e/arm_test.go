package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// emulate runs on a host. It starts a second sshd, in a user namespace that has a binfmt_misc of its own,
// so that this machine's is left alone. That takes Linux 6.7.
const emulate = `set -e
printf '#!/bin/sh\necho Linux @MACHINE@\n' >/usr/local/bin/uname; chmod 755 /usr/local/bin/uname
unshare -U -m sleep 3600 </dev/null >/dev/null 2>&1 & holder=$!
until [ "$(readlink /proc/$holder/ns/user)" != "$(readlink /proc/self/ns/user)" ]; do sleep 0.1; done
for map in uid_map gid_map; do echo '0 0 4294967295' >/proc/$holder/$map; done
nsenter -t $holder -U -m sh -ec 'mkdir /binfmt; mount -t binfmt_misc none /binfmt; cat /qemu.conf >/binfmt/register
  /usr/sbin/sshd -f /dev/null -h /etc/ssh/lab_host_key -o ListenAddress=127.0.0.1:@CLOSED@ -o PidFile=none -o "Subsystem=sftp internal-sftp"'`

const armStates = `
far:
  group.present:
    - gid: 3000000000
  user.present:
    - uid: 3000000000
    - gid: 3000000000
    - require:
      - group: far

/srv/motd:
  file.managed:
    - source: salt://motd
    - template: jinja
    - user: far
    - group: far
    - mode: '0640'

/srv/late:
  file.touch:
    - mtime: 4102444800
    - atime: 4102444800
    - unless: test -e /srv/late

id -u >/tmp/ran:
  cmd.run:
    - runas: far
    - creates: /tmp/ran

/opt:
  archive.extracted:
    - source: salt://app.tgz

tool:
  pkg.installed:
    - sources:
      - tool: salt://tool.deb
`

// The archive's member is what a 32-bit number cannot hold: its owner, its time and its size.
const armInputs = `set -e; mkdir -p app deb/DEBIAN; truncate -s 5G app/disk
tar --format=pax -S --owner=:3000000000 --group=:3000000000 --mtime=@4102444800 -czf salt/app.tgz app
printf 'Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: t\nDescription: t\n' >deb/DEBIAN/control; dpkg-deb -b deb salt/tool.deb`

func TestARMRunners(t *testing.T) {
	if os.Getenv("XSSH_SLOW") == "" {
		t.Skip("each runner is a whole cross-build; set XSSH_SLOW=1")
	}
	// Not the release build, which holds only this machine's runner. This one builds the others.
	xssh := filepath.Join(t.TempDir(), "xssh")
	testkit.Check(t, goTool("build", "-o", xssh, "./cmd/xssh"))
	goCache := strings.TrimSpace(string(testkit.Must(exec.Command("go", "env", "GOCACHE").Output())))
	for qemu, machine := range map[string]string{"qemu-aarch64": "aarch64", "qemu-arm": "armv7l"} {
		t.Run(machine, func(t *testing.T) {
			t.Parallel()
			emulator := testkit.NeedProgram(t, qemu+"-static")
			s := newSandbox(t, []string{"web1"}, map[string]string{
				"salt/app.sls": armStates, "salt/motd": "{{ grains.cpuarch }} {{ 2 ** 40 }} {{ salt['user.info']('far').uid }}\n",
				"roster": "arm: {host: 127.0.0.1, port: @CLOSED@, user: root, priv: @LAB@/id}",
			})
			must := func(got outcome) string {
				t.Helper()
				if got.exit != 0 {
					t.Fatalf("exit %d\n%s%s", got.exit, got.stdout, got.stderr)
				}
				return got.stdout
			}
			must(s.step("here " + armInputs))
			// Debian's rule for the emulator, with the path that it gets on the host.
			rule := strings.Split(readFile(t, "/usr/lib/binfmt.d/"+qemu+".conf"), ":")
			rule[6] = "/qemu"
			for name, content := range map[string]string{"qemu": readFile(t, emulator), "qemu.conf": strings.Join(rule, ":")} {
				put := exec.Command("python3", labScript(), "sh", s.lab, "web1", "cat >/"+name+" && chmod 755 /"+name)
				put.Stdin = strings.NewReader(content)
				testkit.Check(t, put.Run())
			}
			must(s.step("sh web1 " + strings.ReplaceAll(emulate, "@MACHINE@", machine)))

			apply := []string{
				"env", "GOCACHE=" + goCache, "XDG_CACHE_HOME=" + s.root + "/var/cache",
				xssh, "-c", s.root + "/etc", "--no-host-keys", "--out=json", "--static", "arm", "state.apply", "app",
			}
			must(s.run(apply...))
			got := must(s.step(`sh web1 cd /srv; cat motd /tmp/ran; stat -c '%u:%g %a' motd; stat -c %Y late; stat -c '%u:%g %s %Y' /opt/app/disk; dpkg-query -W tool`))
			want := machine + " 1099511627776 3000000000\n3000000000\n3000000000:3000000000 640\n4102444800\n3000000000:3000000000 5368709120 4102444800\ntool\t1\n"
			if got != want {
				t.Errorf("the host has\n%swant\n%s", got, want)
			}
			if again := must(s.run(apply...)); strings.Count(again, `"changes": {}`) != 7 {
				t.Errorf("a second run changed something:\n%s", again)
			}
		})
	}
}
