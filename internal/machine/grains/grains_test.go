package grains

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/xssh/xssh/data"
)

func machineWith(files ...string) machine {
	root := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		root[strings.TrimPrefix(files[i], "/")] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return machine{root}
}

func TestDistributionsMatchSalt(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/distributions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	systems := map[string][]string{}
	for _, file := range archive.Files {
		system, path, _ := strings.Cut(file.Name, "/")
		systems[system] = append(systems[system], path, string(file.Data))
	}
	for system, files := range systems {
		m, grains := machineWith(files...), new(data.Map)
		m.addDistribution(grains)
		var got []string
		for key, value := range grains.All() {
			got = append(got, fmt.Sprintf("%s: %s", key, data.Repr(value)))
		}
		slices.Sort(got)
		if diff := cmp.Diff(strings.Split(m.read("/want"), "\n"), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", system, diff)
		}
	}
}

func TestGrainsFromFiles(t *testing.T) {
	const dmi = firmwareFolder
	armHeader := strings.Repeat("\x00", 18) + "\x28" + strings.Repeat("\x00", 18) + "\x04\x00\x05"
	for _, test := range []struct {
		key, want string
		files     []string
	}{
		{"os", "'Linux'", nil},
		{"os_family", "'Linux'", nil},
		{"osfinger", "'CentOS-6'", []string{"/etc/redhat-release", "CentOS release 6.10 (Final)"}},
		{"os_family", "'Debian'", []string{"/etc/os-release", "NAME=Zorin\nID_LIKE='ubuntu debian'"}},
		{"osarch", "'armv7hl'", []string{"/etc/os-release", "NAME=Fedora\nID=fedora", "/usr/lib/rpm/macros", "%_host_alias\tarm\n%_host_cpu\t\tarmv7hl\n"}},
		{"osarch", "'armhf'", []string{"/etc/os-release", "NAME=Debian", "/usr/bin/dpkg", armHeader}},
		{"mem_total", "7953", []string{"/proc/meminfo", "MemTotal:        8144380 kB\nSwapTotal: 0 kB"}},
		{"num_cpus", "5", []string{"/sys/devices/system/cpu/online", "0-3,8\n"}},
		{"cpu_flags", "['fp', 'asimd']", []string{"/proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd"}},
		{"init", "'systemd'", []string{"/run/systemd/system/x", ""}},
		{"init", "'sysvinit'", []string{"/proc/1/cmdline", "init [2]\x00", "/sbin/init", "INIT_VERSION=SysVinit-3"}},
		{"init", "'tini'", []string{"/proc/1/cmdline", "/sbin/tini\x00--\x00sh"}},
		{"selinux", "{'enabled': True, 'enforced': 'Permissive'}", []string{"/usr/sbin/selinuxenabled", "", "/sys/fs/selinux/enforce", "0"}},
		{"kernelparams", "[('root', None), ('ro', None), ('a', 'b c')]", []string{"/proc/cmdline", `root=UUID=1 ro a="b c"`}},
		{"virtual", "'physical'", []string{dmi + "sys_vendor", "Dell Inc."}},
		{"virtual", "'kvm'", []string{dmi + "sys_vendor", "QEMU"}},
		{"virtual", "'Nitro'", []string{dmi + "sys_vendor", "Amazon EC2", dmi + "product_name", "t3.micro"}},
		{"virtual_subtype", "'LXC'", []string{dmi + "sys_vendor", "QEMU", "/proc/1/environ", "A=1\x00container=lxc\x00"}},
		{"ssds", "['sdb']", []string{"/sys/block/sda/device", "", "/sys/block/sdb/device", "", "/sys/block/sdb/queue/rotational", "0"}},
		{"fqdn", "'web1.example.org'", []string{"/etc/hosts", "# 10.0.0.1 old web1\n127.0.1.1 web1.example.org web1"}},
		{"domain", "'example.org'", []string{"/etc/hosts", "127.0.1.1 web1.example.org web1"}},
		{"ip4_gw", "'192.0.2.1'", []string{"/proc/net/route", "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT\n" +
			"eth0 000200C0 00000000 0001 0 0 0 00FFFFFF 0 0 0\neth0 00000000 010200C0 0003 0 0 0 00000000 0 0 0"}},
		{"ip6_gw", "False", []string{"/proc/net/ipv6_route", "00000000000000000000000000000000 00 0 00 00000000000000000000000000000000 f 1 0 00200200 lo"}},
		{
			"dns", "{'nameservers': ['10.0.0.2', '::1'], 'ip4_nameservers': ['10.0.0.2'], 'ip6_nameservers': ['::1'], " +
				"'sortlist': [], 'domain': '', 'search': ['a', 'b'], 'options': ['rotate']}",
			[]string{"/etc/resolv.conf", "nameserver 10.0.0.2 # first\nnameserver ::1\nsearch a b\noptions rotate"},
		},
	} {
		m, grains := machineWith(test.files...), new(data.Map)
		m.addDistribution(grains)
		m.addSystem(grains)
		m.addHardware(grains)
		m.addVirtual(grains)
		m.addNames(grains, "web1")
		m.addNetwork(grains)
		if got := data.Repr(grains.Get(test.key)); got != test.want {
			t.Errorf("%s with %q = %s, want %s", test.key, test.files, got, test.want)
		}
	}
}

func TestIdentifyHashesAsSaltDoes(t *testing.T) {
	grains := new(data.Map)
	Identify(grains, "vm")
	if got, want := data.Repr(grains), "{'id': 'vm', 'server_id': 2067164805}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCollectWithoutGrainsFile(t *testing.T) {
	grains, err := Collect(filepath.Join(t.TempDir(), "grains"))
	if err != nil {
		t.Fatal(err)
	}
	if hostname, _ := os.Hostname(); grains.Text("nodename") != hostname || !grains.IsLazy("fqdn_ip4") {
		t.Errorf("nodename is %q, want %q, and fqdn_ip4 must be lazy", grains.Text("nodename"), hostname)
	}
}

func BenchmarkCollect(b *testing.B) {
	for b.Loop() {
		if _, err := Collect(""); err != nil {
			b.Fatal(err)
		}
	}
}

func TestGrainsFileLiesOnTop(t *testing.T) {
	path := filepath.Join(t.TempDir(), "grains")
	for text, want := range map[string]string{"kernel: Mine\n": "Mine", "- a\n": "must hold a map", "a: [\n": "grains:"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		grains, err := Collect(path)
		if got := fmt.Sprint(grains.Get("kernel"), err); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q in it", text, got, want)
		}
	}
}
