package diag

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestSplitKeepsEachFaultWhole(t *testing.T) {
	located := Errorf(Pos{"web.sls", 3}, "bad: %w", io.EOF)
	twice := fmt.Errorf("on web1, %w: %w", io.ErrClosedPipe, io.EOF)
	got := fmt.Sprintf("%q", Split(errors.Join(located, errors.Join(nil, twice, Errorf(Pos{File: "top.sls"}, "empty")))))
	if want := `["web.sls:3: bad: EOF" "on web1, io: read/write on closed pipe: EOF" "top.sls: empty"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if Split(nil) != nil {
		t.Error("no error has a fault")
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"file.managed", "file.absent", "mode", "node", "user"}
	for name, want := range map[string]string{
		"file.manged": "file.managed", "FILE.absent": "file.absent", "uesr": "user", "code": "mode",
		"group": "", "pkg.installed": "", "user": "",
	} {
		if want != "" {
			want = fmt.Sprintf(" (did you mean %q?)", want)
		}
		if got := Suggest(name, known); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
