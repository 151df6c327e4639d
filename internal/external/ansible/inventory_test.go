package ansible

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Whole inventories are tested through package roster.

func TestExpand(t *testing.T) {
	for pattern, want := range map[string]string{
		"web":             "web|",
		"web[08:10].x:22": "web08.x web09.x web10.x|22",
		"r[:1]-[y:A]":     "r0-y r0-z r0-A r1-y r1-z r1-A|",
		"n[1:9:4]":        "n1 n5 n9|",
		"2001:db8::1":     "2001:db8::1|",
		"[::1]:2222":      "::1|2222",
		"n[01:100]":       "error",
		"n[a:5]":          "error",
		"n[1:2:0]":        "error",
		"n[1]":            "error",
		"n:ssh":           "error",
	} {
		names, port, err := expand(pattern)
		got := strings.Join(names, " ") + "|" + port
		if err != nil {
			got = "error"
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", pattern, diff)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("a x='1 2'\n[g]\nb[1:3]:22\n[p:children]\ng\n[p:vars]\nk=v\n")
	f.Add("all:\n  children:\n    g: {hosts: {a: {x: 1}}, vars: {k: v}}\n_meta: {hostvars: {b: {}}}\nh: [c]\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(dir, "hosts")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		inventory, err := Load(path, Options{})
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error has no place: %v", err)
		}
		if err == nil && len(inventory.Groups[All]) != len(inventory.Hosts) {
			t.Errorf("all has %d of %d hosts", len(inventory.Groups[All]), len(inventory.Hosts))
		}
	})
}
