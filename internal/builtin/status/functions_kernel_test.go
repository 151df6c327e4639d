package status

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestWhatTheKernelTells(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	for name, text := range map[string]string{
		"uptime": "90125.7 1.0\n", "loadavg": "0.50 1.00 2.25 1/80 7\n", "version": "Linux 6\n", "vmstat": "pswpin 3\n",
		"meminfo":   "MemTotal:  2048 kB\nHugePages_Total:  0\n",
		"cpuinfo":   "processor\t: 0\n\nprocessor\t: 1\nmodel name\t: A: B\nflags\t: fpu sse\n",
		"stat":      "cpu  1 2 3 4 5 6 7 8 0 0\nintr 3 1 2\nctxt 9\n",
		"diskstats": " 8 0 sda 1 2 3 4 5 6 7 8 9 10 11 0 0\n",
		"net/dev":   "Inter-| Receive\n face |bytes packets errs drop fifo frame compressed multicast|bytes packets errs drop fifo colls carrier compressed\n  lo: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n",
		"7/status":  "Name:\tnginx\n", "7/cmdline": "nginx\x00-g\x00", "12/status": "Name:\tkswapd\n",
		"self/mounts": "a / ext4 rw 0 0\nb /proc proc rw 0 0\n",
	} {
		h.Write("proc/"+name, text)
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "status.loadavg", Want: "{'1-min': 0.5, '5-min': 1.0, '15-min': 2.25}"},
		{Function: "status.version", Want: "Linux 6"},
		{Function: "status.vmstats", Want: "{'pswpin': 3}"},
		{Function: "status.meminfo", Want: "{'MemTotal': {'value': '2048', 'unit': 'kB'}, 'HugePages_Total': {'value': '0'}}"},
		{Function: "status.cpuinfo", Want: "{'processor': '1', 'model name': 'A: B', 'flags': ['fpu', 'sse']}"},
		{Function: "status.cpustats", Want: "{'cpu': {'user': 1, 'nice': 2, 'system': 3, 'idle': 4, 'iowait': 5, 'irq': 6, 'softirq': 7, 'steal': 8}, 'intr': {'total': 3, 'irqs': [1, 2]}, 'ctxt': 9}"},
		{Function: "status.pid", Args: arg.Of("x -g$|swap"), Want: "7\n12"},
		{Function: "status.nproc", Want: strings.TrimSpace(testkit.Run(t, "nproc"))},
		{Function: "status.diskusage", Args: arg.Of("pro?"), Want: "{'/proc': {'available': 0, 'total': 0}}"},
		{Function: "status.diskusage", Args: arg.Of("/no/such"), WantErr: "no such file"},
	})
	for function, parts := range map[string][]string{
		"status.uptime":    {"{'seconds': 90125, ", "'days': 1, 'time': '1:2'"},
		"status.diskstats": {"{'sda': {'major': 8, 'minor': 0, 'device': 'sda', 'reads_issued': 1, ", "'weighted_ms_spent_in_io': 11}}"},
		"status.netdev":    {"{'lo': {'iface': 'lo', 'rx_bytes': 1, ", "'tx_bytes': 9, ", "'tx_compressed': 16}}"},
	} {
		got := data.Str(testkit.Must(h.Env.Call(t.Context(), function, arg.List{})))
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("%s gave %s, without %s", function, got, part)
			}
		}
	}
}
