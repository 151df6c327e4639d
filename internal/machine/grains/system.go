package grains

import (
	"cmp"
	"encoding/binary"
	"io"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/data"
)

type kernelName struct{ kernel, nodename, release, version, arch string }

func uname() (kernelName, error) {
	var u unix.Utsname
	err := unix.Uname(&u)
	text := unix.ByteSliceToString
	return kernelName{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}, err
}

// addSystem sets the grains about how a Linux system is put together.
func (m machine) addSystem(grains *data.Map) {
	var arch string
	switch grains.Text("os_family") {
	case "Debian":
		arch = m.dpkgArchitecture()
	case "RedHat", "Suse":
		arch = m.rpmArchitecture()
	}
	grains.Set("osarch", cmp.Or(arch, grains.Text("cpuarch")))
	grains.Set("ps", "ps -efHww")
	grains.Set("transactional", m.exists("/usr/sbin/transactional-update"))
	if id := cmp.Or(m.read("/etc/machine-id"), m.read("/var/lib/dbus/machine-id")); id != "" {
		grains.Set("machine_id", id)
	}
	if m.exists("/run/systemd/system") {
		grains.Set("init", "systemd")
	} else {
		grains.SetLazy("init", func() data.Value { return m.otherInit() })
	}
	if m.program("systemctl") != "" {
		grains.SetLazy("systemd", func() data.Value { return systemdVersion(ask("systemctl", "--version")) })
	}
	if m.exists("/usr/sbin/selinuxenabled") {
		mode := cmp.Or(map[string]string{"0": "Permissive", "1": "Enforcing"}[m.read("/sys/fs/selinux/enforce")], "Disabled")
		grains.Set("selinux", data.NewMap("enabled", mode != "Disabled", "enforced", mode))
	}
	grains.SetLazy("kernelparams", func() data.Value { return kernelParameters(m.read("/proc/cmdline")) })
}

// dpkgArchitecture answers as `dpkg --print-architecture` does, from the ELF header of dpkg itself.
func (m machine) dpkgArchitecture() string {
	file, err := m.root.Open("usr/bin/dpkg")
	if err != nil {
		return ""
	}
	defer file.Close()
	var header [40]byte
	if _, err := io.ReadFull(file, header[:]); err != nil {
		return ""
	}
	const machineAt, flagsAt, armHardFloat = 18, 36, 0x400
	switch binary.LittleEndian.Uint16(header[machineAt:]) {
	case 3:
		return "i386"
	case 62:
		return "amd64"
	case 183:
		return "arm64"
	case 40:
		if binary.LittleEndian.Uint32(header[flagsAt:])&armHardFloat != 0 {
			return "armhf"
		}
		return "armel"
	}
	return ask("dpkg", "--print-architecture")
}

// rpmArchitecture answers as `rpm --eval %_host_cpu` does, from the file that defines that macro.
func (m machine) rpmArchitecture() string {
	for line := range strings.Lines(m.read("/usr/lib/rpm/macros")) {
		if !strings.HasPrefix(line, "%_host_cpu") {
			continue
		}
		if words := strings.Fields(line); len(words) == 2 && words[0] == "%_host_cpu" && !strings.Contains(words[1], "%") {
			return words[1]
		}
	}
	return ""
}

// otherInit names process 1 where systemd is not running.
func (m machine) otherInit() string {
	words := strings.Fields(strings.ReplaceAll(m.read("/proc/1/cmdline"), "\x00", " "))
	if len(words) > 0 && path.Base(words[0]) == "init" {
		program := m.read("/sbin/init")
		for _, name := range []string{"upstart", "sysvinit", "systemd"} {
			if strings.Contains(strings.ToLower(program), name) {
				return name
			}
		}
	}
	for _, word := range words {
		switch name := path.Base(word); name {
		case "supervisord", "dumb-init", "tini", "runit":
			return name
		case "my_init":
			return "runit"
		}
	}
	return "unknown"
}

func systemdVersion(output string) *data.Map {
	first, features, _ := strings.Cut(output, "\n")
	return data.NewMap("version", cmp.Or(firstNumber(first), "UNDEFINED"), "features", features)
}

func kernelParameters(cmdline string) *data.List {
	quoted := false
	words := strings.FieldsFunc(cmdline, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	})
	parameters := new(data.List)
	for _, word := range words {
		// As in Salt, root=UUID=... has no value.
		parts := strings.Split(strings.ReplaceAll(word, `"`, ""), "=")
		pair := data.Tuple{parts[0], nil}
		if len(parts) == 2 {
			pair[1] = parts[1]
		}
		parameters.Append(pair)
	}
	return parameters
}
