package hashutil

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
)

func TestFunctions(t *testing.T) {
	const signature = "78da91511e675587f5b9df78bedebaf5560da2abb88162ee875dcdf744951d9e"
	moduletest.Check(t, []moduletest.Case{
		{Function: "hashutil.digest", Args: arg.Of("a"), Want: "0cc175b9c0f1b6a831c399e269772661"},
		{Function: "hashutil.digest", Args: arg.Of("a", "crc"), WantErr: `there is no hash type "crc"`},
		{Function: "hashutil.base64_encodestring", Args: arg.Of(strings.Repeat("a", 60)), Want: strings.Repeat("YWFh", 19) + "\nYWFh\n"},
		{Function: "hashutil.base64_b64decode", Args: arg.Of("Y Q=\n="), Want: "a"},
		{Function: "hashutil.base64_b64decode", Args: arg.Of("/w=="), Want: `b'\xff'`},
		{Function: "hashutil.base64_b64decode", Args: arg.Of("YQ"), WantErr: "the text is not valid base64"},
		{Function: "hashutil.hmac_compute", Args: arg.Of("a", "k"), Want: signature},
		{Function: "hashutil.github_signature", Args: arg.Of("a", "k", "sha256="+signature), Want: "True"},
		{Function: "hashutil.github_signature", Args: arg.Of("b", "k", "sha256="+signature), Want: "False"},
		{Function: "hashutil.hmac_signature", Args: arg.Of("a", "k", signature), Want: "False"},
	})
}
