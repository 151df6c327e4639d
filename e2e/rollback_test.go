package e2e

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// The host and the controller share a network namespace of their own, whose rules the host may change.
func TestAFirewallRuleThatLocksOutIsTakenBack(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	for _, program := range []string{"python3", "apt-get", "unshare", "ip", "iptables", "nft"} {
		testkit.NeedProgram(t, program)
	}
	for name, c := range map[string]struct{ sls, wait, why string }{
		"a state drops the old connection too": {
			"shut: {iptables.set_policy: [chain: INPUT, policy: DROP]}\nweb: {iptables.append: [chain: INPUT, proto: tcp, dport: 80, jump: ACCEPT]}",
			"2", "did not confirm a new login within 2s",
		},
		"a command of iptables": {"shut: {cmd.run: [name: iptables -A INPUT -p tcp --syn -j REJECT --reject-with icmp-host-prohibited]}", "60", "A new login works again"},
		"a command of nft": {
			"shut: {cmd.run: [name: nft add rule inet site input tcp flags syn reject with icmpx type host-unreachable; nft add table inet other]}",
			"60", "A new login works again",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, nil, map[string]string{"salt/shut.sls": c.sls, "config": "roster_file: @LAB@/roster\nguard_login_timeout: " + c.wait + "\n"})
			got := s.run("unshare", "--net", "sh", "-ec", `lab() { python3 "$0" "$@"; }
rules() { lab sh ../lab web1 'iptables -S; iptables -S -t nat; nft list tables inet; nft list table inet site'; }
ip link set lo up
trap 'lab down ../lab' EXIT
lab up ../lab --firewall web1
iptables -A INPUT -p udp --dport 9 -m comment --comment 'was "there"' -j DROP
nft 'add table inet site; add chain inet site input { type filter hook input priority 0; }; add rule inet site input udp dport 7 counter drop'
before=$(rules)
$XSSH -c etc web1 state.apply shut --guard-login || echo "exit status $?"
test "$(rules)" = "$before" || rules
$XSSH -c etc --out=txt web1 cmd.run 'echo back in'`, labScript())
			for _, want := range []string{"The run is rolled back", c.why, "exit status 20\nweb1: back in"} {
				if !strings.Contains(got.stdout, want) {
					t.Fatalf("%q is not in:\n%s%s", want, got.stdout, got.stderr)
				}
			}
		})
	}
}

func TestTheHowToOnGoingBack(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"web1"}, map[string]string{
		"Saltfile":        "salt-ssh: {config_dir: etc}\n",
		"salt/app.sls":    "/srv/app.conf: {file.managed: [contents: new]}\nmigrate: {cmd.run: [name: 'true']}\n",
		"salt/access.sls": "/root/.ssh/authorized_keys: file.absent\n",
	})
	s.asNewUser(strings.Join(shellBlocks(t, "../docs/how-to/roll-back.md"), ""),
		"Would undo file.managed", "Undid file.managed", "What migrate (cmd.run) did cannot be undone", "A new login works again", "web1 was put back")
}
