package hashutil

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestDecodeFile(t *testing.T) {
	h := statetest.New(t)
	for text, valid := range map[string]bool{"/wBo\naQ==\n": true, "a": false} {
		if _, err := decodeFile(t.Context(), h.Env, decodeFileArgs{TextArgs{text}, h.Path("f")}); (err == nil) != valid {
			t.Errorf("%q gave the error %v", text, err)
		}
	}
	h.Want("f", "\xff\x00hi")
}
