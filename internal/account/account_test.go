package account

import "testing"

func TestOnlyFiles(t *testing.T) {
	for _, c := range []struct {
		nsswitch, database string
		want               bool
	}{
		{"passwd:  files # local\ngroup: files sss\n", "passwd", true},
		{"passwd: files\ngroup: files sss\n", "group", false},
		{"passwd: compat\n", "passwd", false},
		{"#passwd: files\n", "passwd", false},
		{"passwd: files\npasswd: ldap\n", "passwd", false},
		{"", "initgroups", false},
		{"group: files\n", "initgroups", true},
		{"group: files systemd\n", "initgroups", false},
		{"group: files\ninitgroups: files sss\n", "initgroups", false},
	} {
		if got := onlyFiles(c.nsswitch, c.database); got != c.want {
			t.Errorf("onlyFiles(%q, %q) = %v, want %v", c.nsswitch, c.database, got, c.want)
		}
	}
}
