package shlex

import (
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWords(t *testing.T) {
	got, err := Split(` a 'b c'd "e\"\$" f\ g '' #h`)
	if diff := cmp.Diff([]string{"a", "b cd", `e"\$`, "f g", "", "#h"}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, bad := range []string{`a "b`, `a\`} {
		if _, err := Split(bad); err == nil {
			t.Errorf("Split(%q) succeeded", bad)
		}
	}
	for _, text := range []string{"", "plain", "it's $(x) `y` \\ \"z\"\n*"} {
		if got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+Quote(text)).Output(); err != nil || string(got) != text {
			t.Errorf("Quote(%q) came back as %q, %v", text, got, err)
		}
	}
}
