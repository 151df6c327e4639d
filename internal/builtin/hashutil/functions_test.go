package hashutil

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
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
		{Function: "hashutil.base64_b64encode", Args: arg.Of("é"), Want: "w6k="},
		{Function: "hashutil.base64_decodestring", Args: arg.Of("YWFh\nYQ==\n"), Want: "aaaa"},
		{Function: "hashutil.md5_digest", Args: arg.Of("a"), Want: "0cc175b9c0f1b6a831c399e269772661"},
		{Function: "hashutil.sha256_digest", Args: arg.Of("a"), Want: "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"},
		{Function: "hashutil.sha512_digest", Args: arg.Of("a"),
			Want: "1f40fc92da241694750979ee6cf582f2d5d7d28e18335de05abc54d0560e0f5302860c652bf08d560252aa5e74210546f369fbbbce8c12cfc7957b2652fe9a75"},
		{Function: "hashutil.hmac_compute", Args: arg.Of("a", "k"), Want: signature},
		{Function: "hashutil.github_signature", Args: arg.Of("a", "k", "sha256="+signature), Want: "True"},
		{Function: "hashutil.github_signature", Args: arg.Of("b", "k", "sha256="+signature), Want: "False"},
		{Function: "hashutil.hmac_signature", Args: arg.Of("a", "k", signature), Want: "False"},
	})
}

func TestFiles(t *testing.T) {
	h := statetest.New(t)
	path := h.Path("f")
	moduletest.Check(t, []moduletest.Case{
		{Function: "hashutil.digest_file", Args: arg.Of(path), WantErr: "no such file"},
		{Function: "hashutil.base64_decodefile", Args: arg.Of("/wBo\naQ==\n", path), Want: "True"},
		{Function: "hashutil.base64_decodefile", Args: arg.Of("a", path), WantErr: "not valid base64"},
		{Function: "hashutil.base64_encodefile", Args: arg.Of(path), Want: "/wBoaQ==\n"},
		{Function: "hashutil.digest_file", Args: arg.Of(path), Want: "013665830298ffd4441c52291b91c896"},
		{Function: "hashutil.digest_file", Args: arg.Of(path, "sha256"), Want: "d53a2d38949c7c922eb3a6fbe2131001289fd070848a7162ba3d188eb68b58b4"},
	})
	h.Want("f", "\xff\x00hi")
}
