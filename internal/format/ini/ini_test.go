package ini

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestSet(t *testing.T) {
	for before, want := range map[string]string{
		"[s]\n# as in smb.conf\n   k = 0\n   z = 2\n": "[s]\n# as in smb.conf\nk = 1\nz = 2\n",
		"[s]\nneeds =\n  # pinned\n  k==2\n":          "[s]\nneeds = \n  # pinned\n  k==2\nk = 1\n",
		"[s]\na = x\n#k = 0\n  more\n":                "[s]\na = x\n#k = 0\n  more\nk = 1\n",
		"[s]\n#k = 0\nz = 2\n":                        "[s]\nk = 1\nz = 2\n",
		"[s]\nk = 2\nz = 2\nk = 3\n":                  "[s]\nk = 1\nz = 2\n",
	} {
		file := Parse(before, "=")
		if file.Set("s", data.NewMap("k", 1)); file.Text(false) != want {
			t.Errorf("%q became %q, want %q", before, file.Text(false), want)
		}
	}
}
