package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAnEditOfTheSameSizeIsSeen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts")
	for _, name := range []string{"one", "one", "two"} {
		if err := os.WriteFile(path, []byte("10.0.0.1 "+name+" "+name+"\n10.0.0.2 "+name+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		text, err := reread(path)
		entry := find(text, "10.0.0.1")
		if named := tableOf(text).byName[name]; err != nil || !slices.Equal(entry.Names, []string{name, name}) || len(named) != 2 {
			t.Fatalf("%s: got %v and %v, %v", name, entry, named, err)
		}
		entry.Names[0] = "changed by a caller"
	}
}
