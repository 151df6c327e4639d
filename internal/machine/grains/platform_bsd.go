//go:build freebsd || darwin

package grains

import (
	"cmp"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/data"
)

func (m machine) addPlatform(grains *data.Map) {
	model, memory := "hw.model", "hw.physmem"
	if runtime.GOOS == "darwin" {
		model, memory = "machdep.cpu.brand_string", "hw.memsize"
		version := sysctl("kern.osproductversion")
		release{os: "MacOS", family: "MacOS", fullname: "macOS " + version, version: version}.addTo(grains)
		grains.Set("osbuild", sysctl("kern.osversion"))
		grains.Set("init", "launchd")
	} else {
		userland := assignments(m.read("/etc/os-release"))["VERSION"]
		version, _, _ := strings.Cut(cmp.Or(userland, grains.Text("kernelrelease")), "-")
		release{os: "FreeBSD", family: "FreeBSD", fullname: "FreeBSD " + version, version: version}.addTo(grains)
	}
	bytes, _ := unix.SysctlUint64(memory)
	swap, _ := unix.SysctlUint64("vm.swap_total")
	virtual := sysctl("kern.vm_guest")
	if virtual == "" || virtual == "none" {
		virtual = "physical"
	}
	grains.Update(data.NewMap(
		"osarch", grains.Get("cpuarch"), "ps", "ps auxwww", "efi", m.exists("/dev/efi"), "virtual", hypervisorName(virtual),
		"num_cpus", runtime.NumCPU(), "cpu_model", sysctl(model), "mem_total", bytes>>20, "swap_total", swap>>20,
	))
	if jailed, _ := unix.SysctlUint32("security.jail.jailed"); jailed == 1 {
		grains.Set("virtual_subtype", "jail")
	}
}

func sysctl(name string) string {
	value, _ := unix.Sysctl(name)
	return value
}
