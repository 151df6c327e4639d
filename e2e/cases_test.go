package e2e

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestCases(t *testing.T) {
	folders, _ := filepath.Glob("cases/*")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			if filepath.Base(folder) == "slow" && os.Getenv("XSSH_SLOW") == "" {
				t.Skip("these install hundreds of packages; set XSSH_SLOW=1")
			}
			paths, _ := filepath.Glob(folder + "/*.txtar")
			for _, path := range paths {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
					t.Parallel()
					runCase(t, readFile(t, path))
				})
			}
		})
	}
}

var fileMarker = regexp.MustCompile(`(?m)^-- (.+) --\n`)

// parseCase is not package txtar, whose markers would also match lines that end in CRLF.
func parseCase(text string) (hosts []string, files map[string]string) {
	parts := fileMarker.Split(text, -1)
	if found := regexp.MustCompile(`(?m)^hosts:(.*)$`).FindStringSubmatch(parts[0]); found != nil {
		hosts = strings.Fields(found[1])
	}
	files = map[string]string{}
	for i, marker := range fileMarker.FindAllStringSubmatch(text, -1) {
		files[marker[1]] = parts[i+1]
	}
	return hosts, files
}

func runCase(t *testing.T, text string) {
	hosts, files := parseCase(text)
	steps := slices.DeleteFunc(strings.Split(files["steps"], "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#")
	})
	wants, err := parseWants(files["want.json"])
	testkit.Check(t, err)
	if len(wants) != len(steps) {
		t.Fatalf("%d steps, but want.json has %d", len(steps), len(wants))
	}
	for mark, program := range map[string]string{"python3": "python3", ".py --": "python3", "gpg": "gpg", "sops encrypt": "sops", "vault server": "vault", "command -v salt-call": "salt-call"} {
		if strings.Contains(text, mark) {
			testkit.NeedProgram(t, program)
		}
	}
	delete(files, "steps")
	delete(files, "want.json")
	if !strings.Contains(files["steps"], "converge ") && !slices.ContainsFunc(wants, func(w want) bool { return !reflect.ValueOf(w).IsZero() }) {
		t.Fatal("want.json asks nothing")
	}
	s := newSandbox(t, hosts, files)
	for i, line := range steps {
		if rest, ok := strings.CutPrefix(line, "converge "); ok {
			host, sls, _ := strings.Cut(rest, " ")
			s.converge(host, sls)
			continue
		}
		isXssh := strings.HasPrefix(line, "ssh ") || strings.HasPrefix(line, "local ") || strings.HasPrefix(line, "run ")
		for _, fault := range wants[i].faults(s.step(line), isXssh) {
			t.Errorf("$ %s\n%s", line, fault)
		}
	}
}
