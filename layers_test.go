package xssh_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers reads the table in the docs: for each package, its row from the top.
func layers(t *testing.T) map[string]int {
	text, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(text), "| Layer | Packages |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for row, line := range strings.Split(table, "\n") {
		for _, name := range regexp.MustCompile("`(.+?)(?:/\\*)?`").FindAllStringSubmatch(line, -1) {
			rows[name[1]] = row
		}
	}
	return rows
}

// tableName returns the name under which a package of this module is listed, which covers those below it.
func tableName(path string) (string, bool) {
	name, ours := strings.CutPrefix(path, module+"/")
	parts := strings.Split(strings.TrimPrefix(name, "internal/"), "/")
	if parts[0] == "cmd" {
		return "cmd/" + parts[1], ours
	}
	return parts[0], ours
}

func TestImportsRunDownwards(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		"./cmd/...", "./roster", "./tops", "./pillar").Output()
	if err != nil {
		t.Fatal(err)
	}
	rows, linked := layers(t), map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer, ours := tableName(paths[0])
		if !ours {
			continue
		}
		if linked[importer] = true; rows[importer] == 0 {
			t.Errorf("docs/architecture.md does not list %s", importer)
		}
		if slices.Contains(paths[1:], "testing") {
			t.Errorf("%s is for tests, but is linked into the product", paths[0])
		}
		for _, path := range paths[1:] {
			if imported, ours := tableName(path); ours && rows[imported] < rows[importer] {
				t.Errorf("%s imports %s, from a layer above", paths[0], path)
			}
		}
	}
	for name := range rows {
		if !linked[name] {
			t.Errorf("docs/architecture.md lists %s, which is not in the product", name)
		}
	}
}
