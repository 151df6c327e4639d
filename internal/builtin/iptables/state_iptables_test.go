package iptables

import (
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// isolated runs the test again in a new network namespace, and reports whether this is that run.
func isolated(t *testing.T) bool {
	const variable = "XSSH_TEST_OUTER_NETWORK"
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "iptables")
	own, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		testkit.Missing(t, "network namespaces")
	}
	if outer := os.Getenv(variable); outer != "" && outer != own {
		return true
	}
	command := exec.Command(testkit.NeedProgram(t, "unshare"), "--net", os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), variable+"="+own)
	if printed, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return false
}

func TestOnTheKernel(t *testing.T) {
	if !isolated(t) {
		return
	}
	h := statetest.New(t)
	saved := h.Path("etc/rules")
	ssh := []any{"name", "ssh", "chain", "web", "protocol", "tcp", "dport", 22, "jump", "ACCEPT"}
	jump := []any{"name", "jump", "chain", "INPUT", "jump", "web"}
	h.Fails("no chain web", "iptables.append", ssh...)
	h.Unchanged("iptables.delete", jump...)
	h.Converge("iptables.chain_present", "name", "web")
	h.Fails("unknown option", "iptables.append", append(ssh, "dprot", 1)...)
	h.Converge("iptables.append", ssh...)
	h.Converge("iptables.insert", "name", "first", "chain", "web", "position", -1, "source", "! 10.0.0.0/8", "jump", "DROP")
	h.Converge("iptables.append", "name", "list", "rules", []any{data.NewMap(jump...), data.NewMap(jump...)})
	h.Converge("iptables.set_policy", "name", "closed", "chain", "FORWARD", "policy", "DROP")
	h.Converge("iptables.append", append(ssh, "save", saved)...)
	want := "*filter\n:INPUT ACCEPT\n:FORWARD DROP\n:OUTPUT ACCEPT\n:web -\n-A INPUT -j web\n" +
		"-A web ! -s 10.0.0.0/8 -j DROP\n-A web -p tcp -m tcp --dport 22 -j ACCEPT\nCOMMIT\n"
	if diff := cmp.Diff(want, essence(h.Read("etc/rules"))); diff != "" {
		t.Errorf("saved rules (-want +got):\n%s", diff)
	}
	h.Fails("still leads", "iptables.chain_absent", "name", "web")
	h.Converge("iptables.delete", jump...)
	h.Converge("iptables.chain_absent", "name", "web")
	h.Converge("iptables.append", "name", "six", "family", "ipv6", "chain", "INPUT", "source", "::1", "jump", "ACCEPT")
	h.Unchanged("iptables.flush", "name", "four")
	h.Converge("iptables.flush", "name", "six", "family", "ipv6")
}
