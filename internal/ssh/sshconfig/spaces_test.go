package sshconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestANoBreakSpaceIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	for _, line := range []string{"Host a\u00a0b", "Host\u00a0a", "Port\u00a022"} {
		if err := os.WriteFile(path, []byte("Host c #\u00a0fine\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), ":2: a no-break space") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}
