package ps

import (
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestFunctions(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	for name, text := range map[string]string{
		"meminfo": "MemTotal: 8 kB\nMemFree: 1 kB\nMemAvailable: 5 kB\nCached: 2 kB\nSReclaimable: 1 kB\nSwapTotal: 3 kB\nSwapFree: 2 kB\n",
		"vmstat":  "pswpin 0\n", "stat": "cpu  1\ncpu0 1\ncpu1 1\nbtime 1720000000\n",
		"filesystems": "nodev\ttmpfs\n\text4\n", "self/mounts": "/dev/a\\040b /proc ext4 rw 0 0\nnone /t tmpfs ro 0 0\n",
		"7/status": "Name:\tsystemd-timesyn\nUid:\t0\t5\t5\t5\n", "7/cmdline": "/lib/systemd-timesyncd\x00-v\x00",
		"12/status": "Name:\tsystemd\nUid:\t4000000\t0\t0\t0\n",
	} {
		h.Write("proc/"+name, text)
	}
	const partition, empty = "{'device': '/dev/a b', 'mountpoint': '/proc', 'fstype': 'ext4', 'opts': 'rw'", "'total': 0, 'used': 0, 'free': 0, 'percent': 0.0}"
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "ps.get_pid_list", Want: "[7, 12]"},
		{Function: "ps.pgrep", Args: arg.Of("timesyncd"), Want: "[7]"},
		{Function: "ps.pgrep", Args: arg.Of("systemd", "root"), Want: "[7]"},
		{Function: "ps.pgrep", Args: arg.Of("d -v", nil, true), Want: "[7]"},
		{Function: "ps.pgrep", Args: arg.Of("md$"), Want: "None"},
		{Function: "ps.pgrep", Args: arg.Of("md$", nil, false, true), Want: "[12]"},
		{Function: "ps.num_cpus", Want: "2"},
		{Function: "ps.boot_time", Want: "1720000000"},
		{Function: "ps.boot_time", Args: arg.Of("%Y-%m"), Want: "2024-07"},
		{Function: "ps.total_physical_memory", Want: "8192"},
		{Function: "ps.virtual_memory", Want: "{'total': 8192, 'available': 5120, 'percent': 37.5, 'used': 3072, 'free': 1024, 'active': 0, 'inactive': 0, 'buffers': 0, 'cached': 3072, 'shared': 0, 'slab': 0}"},
		{Function: "ps.swap_memory", Want: "{'total': 3072, 'used': 1024, 'free': 2048, 'percent': 33.3, 'sin': 0, 'sout': 0}"},
		{Function: "ps.disk_partitions", Want: "[" + partition + "}]"},
		{Function: "ps.disk_partition_usage", Want: "[" + partition + ", " + empty + "]"},
		{Function: "ps.disk_usage", Args: arg.Of("/no/such"), WantErr: "no such file"},
	})
}
