package hostfs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

func TestHoldsComparesEveryByte(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "file"), strings.Repeat("0123456789", 20_000)
	if hostfs.Holds(path, "") {
		t.Error("a missing file holds a text")
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := hostfs.ReadText(path); got != text || err != nil {
		t.Errorf("read %d bytes of %d: %v", len(got), len(text), err)
	}
	for i, other := range []string{text, "", text[1:], text[:len(text)-1], text + "0", text[:len(text)-1] + "x"} {
		if got := hostfs.Holds(path, other); got != (i == 0) {
			t.Errorf("text %d: got %t", i, got)
		}
	}
}
