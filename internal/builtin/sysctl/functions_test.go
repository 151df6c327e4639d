package sysctl

import (
	"os"
	"testing"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func init() { state.Register("test.sysctl", setting{}) }

func TestSetting(t *testing.T) {
	h := statetest.New(t)
	procSys = h.Path("proc")
	h.Write("proc/net/eth0.7/range", "1\t2\n")
	h.Write("conf", "# net.eth0/7.range = 0\nnet.eth0/7.range=3   4\nother = 1\nnet.eth0/7.range = 9")
	set := func(name string, value any) []any {
		return []any{"name", name, "value", value, "config", h.Path("conf")}
	}

	h.Converge("test.sysctl", set("net.eth0/7.range", "3 4")...)
	h.Want("proc/net/eth0.7/range", "3 4\n")
	h.Want("conf", "# net.eth0/7.range = 0\nnet.eth0/7.range=3   4\nother = 1\nnet.eth0/7.range = 3 4\n")
	if err := os.Chmod(h.Write("proc/vm/drop", ""), 0o200); err != nil || !key("vm.drop").writeOnly() || key("net.eth0/7.range").writeOnly() {
		t.Errorf("only a parameter that nobody may read is write-only (%v)", err)
	}
	if err := os.Remove(h.Path("proc/vm/drop")); err != nil {
		t.Fatal(err)
	}
	h.Fails("no parameter", "test.sysctl", set("net.none", 1)...)
	h.Fails("one line", "test.sysctl", set("net.eth0/7.range", "1\nother = 2")...)
	h.Fails("kernel parameter", "test.sysctl", set("net/../../conf", 1)...)
}
