package firewalld

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// standIn keeps each list in a file, and prints it as the manual of firewall-cmd says.
const standIn = `cd "$HOST"
for a; do
	option=${a%%=*} value=${a#*=}
	case $a in
	--zone=*|--service=*) of=$value. ;;
	--new-*) echo "$value" >>"${option#--new-}s" ;;
	--get-default-zone) cat default ;;
	--set-default-zone=*) echo "$value" >default ;;
	--list-rich-rules) cat "${of}rich-rules" 2>/dev/null ;;
	--list-*|--get-*) echo $(cat "$of${a#--*-}" 2>/dev/null) ;;
	--add-*) echo "$value" >>"$of${option#--add-}s" ;;
	--remove-*) file=$of${option#--remove-}s; grep -vxF -e "$value" "$file" >rest; mv rest "$file" ;;
	--query-*) grep -qsixF -e "$value" "$of${option#--query-}s" || { echo no; exit 1; }; echo yes ;;
	--reload) [ -e broken ] && exit 1; echo reloaded >>log ;;
	esac
done
exit 0
`

func TestZonesAndServices(t *testing.T) {
	h := statetest.New(t)
	t.Setenv("HOST", h.Dir)
	testkit.StandIn(t, "firewall-cmd", standIn)
	h.Write("zones", "public\n")
	h.Write("default", "public\n")
	h.Write("public.ports", "23/tcp\n80/tcp\n")
	h.Write("public.services", "ssh\n")
	h.Write("public.rich-rules", `rule family="ipv4" source address="10.0.0.0/8" accept`+"\n")

	h.Unchanged("firewalld.present", "name", "public", "rich_rules", "rule family=ipv4 source address=10.0.0.0/8 accept", "prune_rich_rules", true, "masquerade", false)
	h.Converge("firewalld.present", "name", "public", "ports", []string{"80/tcp", "443/tcp"}, "prune_ports", true, "services", "http")
	h.Want("public.ports", "80/tcp\n443/tcp\n")
	h.Want("public.services", "ssh\nhttp\n")
	h.Converge("firewalld.present", "name", "edge", "default", true, "port_fwd", "80:8080:tcp")
	h.Want("edge.forward-ports", "port=80:proto=tcp:toport=8080:toaddr=\n")
	h.Want("default", "edge\n")
	h.Converge("firewalld.service", "name", "app", "ports", "1/udp", "protocols", "igmp")
	h.Want("log", "reloaded\nreloaded\nreloaded\n")
	h.Fails("protocol", "firewalld.present", "name", "public", "ports", 22)

	// firewalld keeps a hardware address in capitals.
	h.Write("public.sources", "AA:BB:CC:DD:EE:FF\n")
	h.Unchanged("firewalld.present", "name", "public", "sources", "aa:bb:cc:dd:ee:ff", "prune_sources", true)
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "firewalld.default_zone", Want: "edge"},
		{Function: "firewalld.get_zones", Want: "['public', 'edge']"},
		{Function: "firewalld.get_services", Want: "['app']"},
		{Function: "firewalld.list_services", Args: arg.Of("public"), Want: "['ssh', 'http']"},
		{Function: "firewalld.list_ports", Args: arg.Of("public"), Want: "['80/tcp', '443/tcp']"},
		{Function: "firewalld.reload_rules", Want: ""},
	})
	h.Want("log", strings.Repeat("reloaded\n", 4))
}

func TestSourceAndDestinationDiffer(t *testing.T) {
	if sameItem("rule source address=a destination address=b accept")("rule source address=b destination address=a accept") {
		t.Error("a rule is taken for its reverse")
	}
}

func TestAFailedReloadIsMadeUpFor(t *testing.T) {
	h := statetest.New(t)
	t.Setenv("HOST", h.Dir)
	testkit.StandIn(t, "firewall-cmd", standIn)
	h.Write("zones", "public\n")
	broken, web := h.Write("broken", ""), []any{"name", "public", "ports", "80/tcp"}
	if got := h.Apply("firewalld.present", web...); got.Outcome != state.Failed || !got.Changes.Has("ports") {
		t.Errorf("got %+v", got)
	}
	h.Fails("reload", "firewalld.present", web...)
	testkit.Check(t, os.Remove(broken))
	h.Converge("firewalld.present", web...)
	h.Want("log", "reloaded\n")
}
