package x509

import (
	"os/exec"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctions(t *testing.T) {
	at := inTempDir(t)
	openssl(t, "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes -keyout key -subj /CN=a -days 10 -out crt")
	openssl(t, "genpkey -algorithm ed25519 -out other")
	public := testkit.Must(exec.Command("openssl", "pkey", "-in", "key", "-pubout").Output())
	moduletest.Check(t, []moduletest.Case{
		{Function: "x509.expires", Args: arg.Of(at("crt"), 9), Want: "False"},
		{Function: "x509.expires", Args: arg.Of(at("crt"), 11), Want: "True"},
		{Function: "x509.expires", Args: arg.Of(at("key")), WantErr: "it holds no certificate"},
		{Function: "x509.verify_private_key", Args: arg.Of(at("key"), at("crt")), Want: "True"},
		{Function: "x509.verify_private_key", Args: arg.Of(at("other"), at("crt")), Want: "False"},
		{Function: "x509.get_private_key_size", Args: arg.Of(at("key")), Want: "384"},
		{Function: "x509.get_private_key_size", Args: arg.Of(at("other")), Want: "None"},
		{Function: "x509.get_public_key", Args: arg.Of(at("crt")), Want: string(public)},
	})
}
