package grains

import (
	"cmp"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
)

const firmwareFolder = "/sys/class/dmi/id/"

// addHardware sets the grains about a Linux machine's processors, memory, firmware and disks.
func (m machine) addHardware(grains *data.Map) {
	memory := fields(m.read("/proc/meminfo"), ":")
	grains.Set("mem_total", megabytes(memory["MemTotal"]))
	grains.Set("swap_total", megabytes(memory["SwapTotal"]))
	grains.Set("num_cpus", cmp.Or(countRanges(m.read("/sys/devices/system/cpu/online")), runtime.NumCPU()))

	// The kernel samples every core's clock to write /proc/cpuinfo.
	cpu := sync.OnceValue(func() map[string]string { return fields(m.read("/proc/cpuinfo"), ":") })
	grains.SetLazy("cpu_model", func() data.Value { return cmp.Or(cpu()["model name"], cpu()["cpu"], cpu()["vendor_id"], "Unknown") })
	grains.SetLazy("cpu_flags", func() data.Value { return data.From(strings.Fields(cmp.Or(cpu()["flags"], cpu()["Features"]))) })

	if m.exists(firmwareFolder + "sys_vendor") {
		for _, source := range [][2]string{
			{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"biosreleasedate", "bios_date"},
			{"boardname", "board_name"}, {"productname", "product_name"}, {"manufacturer", "sys_vendor"},
			{"uuid", "product_uuid"}, {"serialnumber", "product_serial"},
		} {
			grains.Set(source[0], m.read(firmwareFolder+source[1]))
		}
	}
	grains.Set("efi", m.exists("/sys/firmware/efi"))
	grains.SetLazy("efi-secure-boot", func() data.Value {
		variables := m.glob("/sys/firmware/efi/efivars/SecureBoot-*")
		return len(variables) == 1 && strings.HasSuffix(m.read(variables[0]), "\x01")
	})
	grains.SetLazy("disks", func() data.Value { return m.disks("") })
	grains.SetLazy("ssds", func() data.Value { return m.disks("0") })
	grains.SetLazy("gpus", func() data.Value { return m.gpus() })
	grains.SetLazy("num_gpus", func() data.Value { return int64(len(m.gpus().Items)) })
}

func megabytes(kilobytes string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSuffix(kilobytes, " kB"), 10, 64)
	return n / 1024
}

// countRanges counts the numbers in a list such as "0-3,8".
func countRanges(list string) int {
	count := 0
	for item := range strings.SplitSeq(list, ",") {
		first, last, _ := strings.Cut(item, "-")
		from, err := strconv.Atoi(first)
		to, _ := strconv.Atoi(cmp.Or(last, first))
		if err == nil {
			count += to - from + 1
		}
	}
	return count
}

// disks lists the block devices that have hardware behind them and, if one is given, that "rotational" flag.
func (m machine) disks(rotational string) *data.List {
	names := new(data.List)
	for _, disk := range m.glob("/sys/block/*") {
		if m.exists(disk+"/device") && (rotational == "" || m.read(disk+"/queue/rotational") == rotational) {
			names.Append(path.Base(disk))
		}
	}
	return names
}

func (m machine) gpus() *data.List {
	vendors := map[string]string{"0x10de": "nvidia", "0x1002": "amd", "0x8086": "intel", "0x15ad": "vmware", "0x102b": "matrox", "0x1a03": "aspeed"}
	gpus := new(data.List)
	for _, device := range m.glob("/sys/bus/pci/devices/*") {
		if strings.HasPrefix(m.read(device+"/class"), "0x03") {
			model := "Device " + strings.TrimPrefix(m.read(device+"/device"), "0x")
			if listed := fields(ask("lspci", "-vmm", "-s", path.Base(device)), ":")["Device"]; listed != "" {
				model = listed
			}
			gpus.Append(data.NewMap("vendor", cmp.Or(vendors[m.read(device+"/vendor")], "unknown"), "model", model))
		}
	}
	return gpus
}
