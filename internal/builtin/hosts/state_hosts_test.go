package hosts

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestHostStates(t *testing.T) {
	h := statetest.New(t)
	h.Env.Opts.Set("hosts.file", h.Write("hosts", "# top\n10.0.0.1 a db\n\n::1 b # six"))
	h.Unchanged("host.present", "name", "b", "ip", "::1", "comment", "six")
	h.Converge("host.present", "name", "db", "ip", []string{"::1", "10.0.0.2"}, "clean", true)
	h.Converge("host.absent", "name", "b", "ip", "::1")
	h.Converge("host.only", "name", "10.0.0.1", "hostnames", []string{})
	h.Fails("not an IP address", "host.present", "name", "db", "ip", "10.0.0")
	h.Fails("one line", "host.present", "name", "db\n10.0.0.3 x", "ip", "10.0.0.2")
	h.Want("hosts", "# top\n::1\t\tdb # six\n10.0.0.2\t\tdb\n")
}
