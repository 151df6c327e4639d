package status

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/procfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	const passing = module.NoPillar | module.Volatile
	module.Register("status.uptime", module.ReadsHost, struct{}{}, uptime, passing)
	module.Register("status.loadavg", module.ReadsHost, struct{}{}, loadAverage, passing)
	module.Register("status.meminfo", module.ReadsHost, struct{}{}, memory, passing)
	module.Register("status.vmstats", module.ReadsHost, struct{}{}, paging, passing)
	module.Register("status.cpustats", module.ReadsHost, struct{}{}, processorTimes, passing)
	module.Register("status.diskstats", module.ReadsHost, struct{}{}, diskTraffic, passing)
	module.Register("status.netdev", module.ReadsHost, struct{}{}, networkTraffic, passing)
	module.Register("status.diskusage", module.ReadsHost, spaceArgs{}, space, passing)
	module.Register("status.pid", module.ReadsHost, pidArgs{}, pids, passing)
	module.Register("status.cpuinfo", module.ReadsHost, struct{}{}, processor, module.NoPillar)
	module.Register("status.nproc", module.ReadsHost, struct{}{}, processors, module.NoPillar)
	module.Register("status.version", module.ReadsHost, struct{}{}, version, module.NoPillar)
}

func proc(env *module.Env) procfs.Dir { return procfs.Dir(env.SystemPath("/proc")) }

func number(word string) data.Value {
	if whole, err := strconv.ParseInt(word, 10, 64); err == nil {
		return whole
	}
	if fraction, err := strconv.ParseFloat(word, 64); err == nil {
		return fraction
	}
	return word
}

// labelled pairs numbers with the words of keys, which are no more than they.
func labelled(keys string, numbers []string) *data.Map {
	m := new(data.Map)
	for i, key := range strings.Fields(keys) {
		m.Set(key, number(numbers[i]))
	}
	return m
}

// byRow makes a map of the rows of a file that have at least so many words.
func byRow(env *module.Env, name string, width int, pair func(row []string) (string, any)) (*data.Map, error) {
	rows, err := proc(env).Rows(name, width)
	m := new(data.Map)
	for _, row := range rows {
		m.Set(pair(row))
	}
	return m, err
}

func firstRow(env *module.Env, name string, width int) ([]string, error) {
	rows, err := proc(env).Rows(name, width)
	if len(rows) == 0 {
		return nil, errors.Join(fmt.Errorf("cannot read /proc/%s", name), err)
	}
	return rows[0], nil
}

// uptime returns how long the host has been up, since when in UTC, and how many users are logged in.
func uptime(ctx context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	row, err := firstRow(env, "uptime", 1)
	if err != nil {
		return nil, err
	}
	exact, err := strconv.ParseFloat(row[0], 64)
	seconds := int64(exact)
	since := time.Now().Add(-time.Duration(seconds) * time.Second).UTC()
	up := data.NewMap(
		"seconds", seconds, "since_iso", since.Format("2006-01-02T15:04:05.000000"), "since_t", since.Unix(),
		"days", seconds/86400, "time", fmt.Sprintf("%d:%d", seconds%86400/3600, seconds%3600/60),
	)
	if sessions, err := shell.Output(ctx, "who"); err == nil { // as in Salt, a host without who has no such key
		up.Set("users", strings.Count(sessions, "\n"))
	}
	return up, err
}

// loadAverage returns the load over the last 1, 5 and 15 minutes.
func loadAverage(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	row, err := firstRow(env, "loadavg", 3)
	if err != nil {
		return nil, err
	}
	return labelled("1-min 5-min 15-min", row), nil
}

// memory returns each line of /proc/meminfo as a value, which is text, and any unit.
func memory(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	return byRow(env, "meminfo", 2, func(row []string) (string, any) {
		amount := data.NewMap("value", row[1])
		if len(row) > 2 {
			amount.Set("unit", row[2])
		}
		return strings.TrimSuffix(row[0], ":"), amount
	})
}

// paging returns the counters of /proc/vmstat.
func paging(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	return byRow(env, "vmstat", 2, func(row []string) (string, any) { return row[0], number(row[1]) })
}

// processorTimes returns the counters of /proc/stat.
func processorTimes(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	return byRow(env, "stat", 2, func(row []string) (string, any) {
		if row[0] == "cpu" && len(row) > 8 {
			return row[0], labelled("user nice system idle iowait irq softirq steal", row[1:])
		}
		key := map[string]string{"intr": "irqs", "softirq": "softirqs"}[row[0]]
		if key == "" {
			return row[0], number(row[1])
		}
		counts := new(data.List)
		for _, word := range row[2:] {
			counts.Append(number(word))
		}
		return row[0], data.NewMap("total", number(row[1]), key, counts)
	})
}

// diskTraffic returns the counters of each block device.
func diskTraffic(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	return byRow(env, "diskstats", 14, func(row []string) (string, any) {
		return row[2], labelled(`major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
			writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`, row)
	})
}

// networkTraffic returns the counters of each network interface.
func networkTraffic(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	return byRow(env, "net/dev", 17, func(row []string) (string, any) {
		name := strings.TrimSuffix(row[0], ":")
		counters := data.NewMap("iface", name)
		counters.Update(labelled(`rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
			tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`, row[1:]))
		return name, counters
	})
}

type spaceArgs struct {
	Wanted []string `arg:"args,rest"` // Paths, and globs for types of filesystem; all that are mounted unless given.
}

// space returns the total and available bytes of filesystems.
func space(_ context.Context, env *module.Env, a spaceArgs) (*data.Map, error) {
	mounts, err := proc(env).Mounts()
	if err != nil {
		return nil, err
	}
	sizes := new(data.Map)
	measure := func(path string) error {
		size, err := procfs.SpaceAt(path)
		if err == nil {
			sizes.Set(path, data.NewMap("available", size.Available, "total", size.Total))
		}
		return err
	}
	for _, mount := range mounts {
		if len(a.Wanted) == 0 || slices.ContainsFunc(a.Wanted, func(pattern string) bool { return glob.Match(pattern, mount.Type) }) {
			_ = measure(mount.Point) // it may be covered, or another user's
		}
	}
	for _, path := range a.Wanted {
		if strings.HasPrefix(path, "/") {
			err = errors.Join(err, measure(path))
		}
	}
	return sizes, err
}

type pidArgs struct {
	Pattern string `arg:"sig,required"` // A regular expression.
}

// pids returns, one a line, the ids of the processes whose command line has a match.
func pids(_ context.Context, env *module.Env, a pidArgs) (string, error) {
	pattern, err := pyre.Compile(a.Pattern, 0)
	if err != nil {
		return "", err
	}
	processes, err := proc(env).Processes()
	var found []string
	for _, p := range processes {
		if p.CommandLine == "" {
			p.CommandLine = "[" + p.Name + "]"
		}
		if m, err := pattern.Search(p.CommandLine); err != nil {
			return "", err
		} else if m != nil && p.PID != os.Getpid() {
			found = append(found, strconv.Itoa(p.PID))
		}
	}
	return strings.Join(found, "\n"), err
}

// processor describes the last processor in /proc/cpuinfo.
func processor(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	text, err := proc(env).Read("cpuinfo")
	described := new(data.Map)
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(line, ":")
		if key = strings.TrimSpace(key); key == "flags" {
			described.Set(key, strings.Fields(value))
		} else if ok {
			described.Set(key, strings.TrimSpace(value))
		}
	}
	return described, err
}

// processors returns how many processors a program may use.
func processors(context.Context, *module.Env, struct{}) (int, error) { return runtime.NumCPU(), nil }

// version returns the kernel's description of itself.
func version(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	text, err := proc(env).Read("version")
	return strings.TrimSpace(text), err
}
