package grains

import (
	"cmp"
	"strings"

	"github.com/xssh/xssh/data"
)

// addVirtual sets virtual and virtual_subtype for Linux. It needs the firmware grains.
func (m machine) addVirtual(grains *data.Map) {
	kind, subtype := m.container()
	if kind == "" {
		kind, subtype = m.hypervisor(grains.Text("manufacturer"), grains.Text("productname"))
	}
	if subtype != "" {
		grains.Set("virtual_subtype", subtype)
	}
	if kind != "" {
		grains.Set("virtual", kind)
		return
	}
	// A hypervisor that leaves no mark in the firmware shows only to the CPUID instruction.
	grains.SetLazy("virtual", func() data.Value {
		if m.program("systemd-detect-virt") != "" {
			return hypervisorName(cmp.Or(ask("systemd-detect-virt"), "physical"))
		}
		if strings.Contains(m.read("/proc/cpuinfo"), " hypervisor") {
			return "kvm"
		}
		return "physical"
	})
}

func (m machine) container() (kind, subtype string) {
	manager := m.read("/run/systemd/container")
	for variable := range strings.SplitSeq(m.read("/proc/1/environ"), "\x00") {
		if value, ok := strings.CutPrefix(variable, "container="); ok {
			manager = cmp.Or(manager, value)
		}
	}
	cgroup := m.read("/proc/1/cgroup")
	switch {
	case manager == "systemd-nspawn":
		return manager, ""
	case strings.HasPrefix(manager, "lxc"), strings.Contains(cgroup, ":/lxc/"):
		return "container", "LXC"
	case manager == "podman", m.exists("/run/.containerenv"):
		return "container", "Podman"
	case manager == "docker", m.exists("/.dockerenv"), strings.Contains(cgroup, ":/docker/"):
		return "container", "Docker"
	case strings.Contains(cgroup, ":/kubepods/"):
		return "container", "kubernetes"
	case m.exists("/proc/vz/version"):
		return "openvzhn", ""
	case m.exists("/proc/vz/veinfo"):
		return "openvzve", ""
	}
	return "", ""
}

func (m machine) hypervisor(manufacturer, product string) (kind, subtype string) {
	xen := m.read("/sys/hypervisor/type") == "xen"
	switch {
	case xen && strings.Contains(m.read("/proc/xen/capabilities"), "control_d"):
		return "xen", "Xen Dom0"
	case xen && product == "HVM domU":
		return "xen", "Xen HVM DomU"
	case xen:
		return "xen", "Xen PV DomU"
	case manufacturer == "Amazon EC2" && !strings.HasSuffix(product, ".metal"):
		return "Nitro", "Amazon EC2"
	case strings.Contains(product, "Google"):
		return "gce", ""
	case strings.Contains(product, "VirtualBox"):
		return "VirtualBox", ""
	case strings.HasPrefix(manufacturer, "VMware"):
		return "VMware", ""
	case strings.HasPrefix(manufacturer, "Parallels"):
		return "Parallels", ""
	case strings.HasPrefix(manufacturer, "Microsoft") && product == "Virtual Machine":
		return "VirtualPC", ""
	case product == "BHYVE":
		return "bhyve", ""
	case product == "RHEV Hypervisor":
		return "kvm", "rhev"
	case product == "oVirt Node":
		return "kvm", "ovirt"
	case manufacturer == "QEMU", manufacturer == "Bochs", product == "KVM":
		return "kvm", ""
	}
	return "", ""
}

// hypervisorName gives Salt's name for what systemd or FreeBSD calls a hypervisor.
func hypervisorName(name string) string {
	renamed := map[string]string{"vmware": "VMware", "microsoft": "VirtualPC", "hv": "VirtualPC", "amazon": "Nitro", "vbox": "VirtualBox"}
	return cmp.Or(renamed[name], name)
}
