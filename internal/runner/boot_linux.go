package runner

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/runner/wire"
)

// currentBoot also goes by when the first process started, since a container restarts under the same kernel.
func currentBoot() wire.Boot {
	const startField, tick = 19, 10 * time.Millisecond // the field is counted from the one after the name
	read := func(path string) string {
		content, _ := os.ReadFile(path) // what cannot be read is left out
		return strings.TrimSpace(string(content))
	}
	boot := wire.Boot{ID: read("/proc/sys/kernel/random/boot_id")}
	uptime, _, _ := strings.Cut(read("/proc/uptime"), " ")
	boot.Age, _ = time.ParseDuration(uptime + "s")
	stat := read("/proc/1/stat")
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > startField {
		boot.ID += " " + fields[startField]
		// Some containers count the uptime from their own start already.
		if ticks, _ := strconv.ParseInt(fields[startField], 10, 64); time.Duration(ticks)*tick < boot.Age {
			boot.Age -= time.Duration(ticks) * tick
		}
	}
	return boot
}
