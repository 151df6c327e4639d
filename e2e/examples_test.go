package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestExamples runs the commands of an example's README, in a copy of its folder.
func TestExamples(t *testing.T) {
	for _, example := range []struct {
		name, config string
		shows        []string
	}{
		{"reclass", "master", []string{"role.balancer", "master_tops reclass", "192.0.2.12:8081", "nodes/web2.yml:5"}},
		{"masterless", "minion", []string{"master_tops ext_nodes", "web.sls:2", "+workers = 8", "Succeeded: 2 (changed=2)"}},
	} {
		t.Run(example.name, func(t *testing.T) {
			folder := t.TempDir()
			must(t, os.CopyFS(folder, os.DirFS(filepath.Join("..", "examples", example.name))))
			config := filepath.Join(folder, example.config)
			must(t, os.WriteFile(config, []byte(readFile(t, config)+"root_dir: "+t.TempDir()+"\n"), 0o644))
			script := "set -e\n"
			for line := range strings.Lines(readFile(t, filepath.Join(folder, "README.md"))) {
				if arguments, ok := strings.CutPrefix(line, "xssh "); ok {
					script += `"$0" ` + arguments
				}
			}
			command := exec.Command("sh", "-c", script, binary(t))
			command.Dir = folder
			output, err := command.CombinedOutput()
			for _, want := range example.shows {
				if err != nil || !strings.Contains(string(output), want) {
					t.Fatalf("want %q and no error, got %v:\n%s", want, err, output)
				}
			}
		})
	}
}
