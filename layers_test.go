package xssh_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// A folder imports only from itself and from those to its right. Folders joined by a comma do not import each other.
const importOrder = "cmd > cli > controller > tops,pillar > roster > thin > sshrun > compile,external > site > ssh > " +
	"runnerbuild > runner > builtin > salt > machine > format > compat > base > data"

// layerOf returns a folder's place in importOrder, or -1.
func layerOf(dir string) int {
	return slices.IndexFunc(strings.Split(importOrder, " > "), func(layer string) bool { return slices.Contains(strings.Split(layer, ","), dir) })
}

// firstDir returns the first folder of one of this module's packages, not counting internal.
func firstDir(path string) (dir string, ours bool) {
	if path == module {
		return "runnerbuild", true // the root package only hands it the source
	}
	path, ours = strings.CutPrefix(path, module+"/")
	dir, _, _ = strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
	return dir, ours
}

type imported struct{ by, path string }

// listImports returns what this module's packages import, of those that a program links.
func listImports(t *testing.T, program string) (imports []imported) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, program).Output()
	testkit.Check(t, err)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if _, ours := firstDir(paths[0]); ours {
			for _, path := range paths[1:] {
				imports = append(imports, imported{paths[0], path})
			}
		}
	}
	return imports
}

func TestImportsFollowTheOrder(t *testing.T) {
	for _, i := range listImports(t, "./cmd/...") {
		from, _ := firstDir(i.by)
		switch to, ours := firstDir(i.path); {
		case i.path == "testing":
			t.Errorf("%s is for tests, but is linked into the product", i.by)
		case !ours || to == from:
		case layerOf(to) < 0:
			t.Errorf("%s imports %s, whose folder has no place in the order", i.by, i.path)
		case layerOf(to) <= layerOf(from):
			t.Errorf("%s imports %s, against the order", i.by, i.path)
		}
	}
}

func TestEveryInternalFolderHasAPlace(t *testing.T) {
	for _, entry := range testkit.Must(os.ReadDir("internal")) {
		if entry.Name() != "test" && layerOf(entry.Name()) < 0 {
			t.Errorf("internal/%s has no place in the order", entry.Name())
		}
	}
}

func TestTheCommandRunsThePublicPackages(t *testing.T) {
	imports := listImports(t, "./cmd/xssh")
	for _, name := range []string{"roster", "tops", "pillar", "thin", "sshrun"} {
		if !slices.Contains(imports, imported{module + "/internal/controller", module + "/" + name}) {
			t.Errorf("the controller does not use %s", name)
		}
	}
}
