// Package ps looks at the host's processes, memory and partitions. Unlike Salt's, it needs no psutil.
package ps

import (
	"context"
	"math"
	"os"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/compat/strftime"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/procfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	const passing = module.NoPillar | module.Volatile
	module.Register("ps.pgrep", module.ReadsHost, grepArgs{}, grep, passing)
	module.Register("ps.get_pid_list", module.ReadsHost, struct{}{}, allPIDs, passing)
	module.Register("ps.virtual_memory", module.ReadsHost, struct{}{}, memory, passing)
	module.Register("ps.swap_memory", module.ReadsHost, struct{}{}, swap, passing)
	module.Register("ps.disk_usage", module.ReadsHost, pathArgs{}, diskUsage, passing)
	module.Register("ps.disk_partition_usage", module.ReadsHost, partitionArgs{}, partitionUsage, passing)
	module.Register("ps.disk_partitions", module.ReadsHost, partitionArgs{}, partitions, module.NoPillar)
	module.Register("ps.total_physical_memory", module.ReadsHost, struct{}{}, totalMemory, module.NoPillar)
	module.Register("ps.num_cpus", module.ReadsHost, struct{}{}, processors, module.NoPillar)
	module.Register("ps.boot_time", module.ReadsHost, bootArgs{}, bootTime, module.NoPillar)
}

func proc(env *module.Env) procfs.Dir { return procfs.Dir(env.SystemPath("/proc")) }

type grepArgs struct {
	Pattern string `arg:"pattern,required"` // A part of the name.
	User    string `arg:"user"`             // Only this user's processes.
	Full    bool   `arg:"full"`             // Look in the whole command line, in place of the name.
	IsRegex bool   `arg:"pattern_is_regex"` // Take the pattern as a regular expression.
}

// grep returns the ids of the processes that match, or null if there are none.
func grep(_ context.Context, env *module.Env, a grepArgs) (any, error) {
	if !a.IsRegex {
		a.Pattern = pyre.Escape(a.Pattern)
	}
	pattern, err := pyre.Compile(a.Pattern, 0)
	if err != nil {
		return nil, err
	}
	processes, err := proc(env).Processes()
	var found []int
	for _, p := range processes {
		if a.Full {
			if p.PID == os.Getpid() {
				continue // its command line may hold the pattern
			}
			p.Name = p.CommandLine
		}
		if m, err := pattern.Search(p.Name); err != nil {
			return nil, err
		} else if m != nil && (a.User == "" || data.Str(hostfs.UserName(p.UID)) == a.User) {
			found = append(found, p.PID)
		}
	}
	if found == nil {
		return nil, err
	}
	return found, err
}

// allPIDs returns the ids of all processes.
func allPIDs(_ context.Context, env *module.Env, _ struct{}) (pids []int, err error) {
	processes, err := proc(env).Processes()
	for _, p := range processes {
		pids = append(pids, p.PID)
	}
	return pids, err
}

func percent(part, whole int64) float64 {
	return math.Round(1000*float64(part)/float64(max(whole, 1))) / 10
}

// memoryInBytes returns /proc/meminfo.
func memoryInBytes(env *module.Env) (map[string]int64, error) {
	amounts, err := proc(env).Counters("meminfo")
	for key := range amounts {
		amounts[key] *= 1024
	}
	return amounts, err
}

// memory returns how much memory there is, and what it is used for, in bytes.
func memory(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	m, err := memoryInBytes(env)
	used := m["MemTotal"] - m["MemAvailable"]
	return data.NewMap(
		"total", m["MemTotal"], "available", m["MemAvailable"], "percent", percent(used, m["MemTotal"]), "used", used, "free", m["MemFree"],
		"active", m["Active"], "inactive", m["Inactive"], "buffers", m["Buffers"], "cached", m["Cached"]+m["SReclaimable"], "shared", m["Shmem"], "slab", m["Slab"],
	), err
}

// totalMemory returns the size of the memory in bytes.
func totalMemory(_ context.Context, env *module.Env, _ struct{}) (int64, error) {
	m, err := memoryInBytes(env)
	return m["MemTotal"], err
}

// swap returns the size and use of the swap space, and how much has gone in and out, in bytes.
func swap(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	m, err := memoryInBytes(env)
	if err != nil {
		return nil, err
	}
	pages, err := proc(env).Counters("vmstat")
	used, page := m["SwapTotal"]-m["SwapFree"], int64(os.Getpagesize())
	return data.NewMap(
		"total", m["SwapTotal"], "used", used, "free", m["SwapFree"], "percent", percent(used, m["SwapTotal"]),
		"sin", pages["pswpin"]*page, "sout", pages["pswpout"]*page,
	), err
}

type pathArgs struct {
	Path string `arg:"path,required"` // Any path on the filesystem.
}

// diskUsage returns the total, used and free bytes of a filesystem, and the percent that is used.
func diskUsage(_ context.Context, _ *module.Env, a pathArgs) (*data.Map, error) {
	size, err := procfs.SpaceAt(a.Path)
	return data.NewMap("total", size.Total, "used", size.Used, "free", size.Available, "percent", percent(size.Used, size.Used+size.Available)), err
}

type partitionArgs struct {
	All bool `arg:"all"` // Also list the filesystems that are on no device, such as proc.
}

// partitions lists the mounted filesystems.
func partitions(_ context.Context, env *module.Env, a partitionArgs) (listed []*data.Map, err error) {
	types, err := proc(env).Rows("filesystems", 1)
	if err != nil {
		return nil, err
	}
	onDevice := map[string]bool{"zfs": true}
	for _, row := range types {
		onDevice[row[0]] = true // the others' rows start with "nodev"
	}
	mounts, err := proc(env).Mounts()
	for _, m := range mounts {
		if a.All || onDevice[m.Type] {
			listed = append(listed, data.NewMap("device", m.Device, "mountpoint", m.Point, "fstype", m.Type, "opts", m.Options))
		}
	}
	return listed, err
}

// partitionUsage is ps.disk_partitions with the ps.disk_usage of each.
func partitionUsage(ctx context.Context, env *module.Env, a partitionArgs) ([]*data.Map, error) {
	listed, err := partitions(ctx, env, a)
	for _, partition := range listed {
		usage, err := diskUsage(ctx, env, pathArgs{partition.Text("mountpoint")})
		if err != nil {
			return nil, err
		}
		partition.Update(usage)
	}
	return listed, err
}

// processors returns how many logical processors are online.
func processors(_ context.Context, env *module.Env, _ struct{}) (int, error) {
	text, err := proc(env).Read("stat")
	return strings.Count(text, "\ncpu"), err // the first line is their sum
}

type bootArgs struct {
	Format string `arg:"time_format"` // As strftime takes it.
}

// bootTime returns when the host started, in seconds since 1970 or as local time in a format.
func bootTime(_ context.Context, env *module.Env, a bootArgs) (data.Value, error) {
	counters, err := proc(env).Counters("stat")
	if a.Format == "" {
		return counters["btime"], err
	}
	return strftime.Format(time.Unix(counters["btime"], 0), a.Format), err
}
