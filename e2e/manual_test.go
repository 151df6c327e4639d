package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func shellBlocks(t *testing.T, page string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readFile(t, page), -1) {
		blocks = append(blocks, found[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no commands", page)
	}
	return blocks
}

// asNewUser runs a script in a home whose ssh config leads web1.example.com to the test host,
// and checks that it prints some texts.
func (s *sandbox) asNewUser(script string, wants ...string) {
	s.t.Helper()
	got := s.run("sh", "-ec", `export HOME="$PWD/home" XDG_CACHE_HOME="$PWD/home/cache" PATH="$PWD/bin:$PATH"
mkdir -p bin home/.ssh && ln -sf "$XSSH" bin/xssh
[ ! -e ../lab/ssh_config ] || sed 's/^Host web1/&.example.com/' ../lab/ssh_config > home/.ssh/config
`+script)
	if got.exit != 0 {
		s.t.Fatalf("exit status %d\n%s%s", got.exit, got.stdout, got.stderr)
	}
	for _, want := range wants {
		if !strings.Contains(got.stdout, want) {
			s.t.Errorf("%q is not in:\n%s", want, got.stdout)
		}
	}
}

func TestGettingStartedAndThenTheReadme(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"web1"}, nil)
	// Root's default cache is the machine's own, which a test must leave alone.
	guide := strings.Replace(strings.Join(shellBlocks(t, "../docs/tutorial.md"), ""), "\nfile_roots:", "\nroot_dir: var\nfile_roots:", 1)
	s.asNewUser(guide+shellBlocks(t, "../README.md")[1], "+web1 runs Debian for Example Bakery", "site.sls:1", "in_sync", "source_hash")
}

func TestExamplesRunAsTheirReadmesSay(t *testing.T) {
	t.Parallel()
	for name, wants := range map[string][]string{
		"masterless": {"master_tops ext_nodes", "web.sls:2", "+workers = 8", "Succeeded: 2 (changed=2)"},
		"rolling":    {"drain-web1", "restore-web2", "steps:"},
		"reclass":    {"role.balancer", "master_tops reclass", "192.0.2.12:8081", "nodes/web2.yml:5"},
	} {
		s := newSandbox(t, nil, nil)
		testkit.Check(t, os.CopyFS(filepath.Join(s.root, "example"), os.DirFS("../examples/"+name)))
		script := "cd example; for f in master minion; do [ ! -e $f ] || echo 'root_dir: var' >> $f; done\n"
		s.asNewUser(script+shellBlocks(t, "../examples/"+name+"/README.md")[0], wants...)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+\.(?:md|svg))(?:#([\w-]+))?\)`)
	testkit.Check(t, filepath.WalkDir("..", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(page) != ".md" {
			return err
		}
		for _, found := range link.FindAllStringSubmatch(readFile(t, page), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), found[1]))
			heading := "(?im)^#+ " + strings.ReplaceAll(found[2], "-", `\W+`) + `\W*$`
			if err != nil || found[2] != "" && !regexp.MustCompile(heading).Match(target) {
				t.Errorf("%s has a broken link %s", page, found[0])
			}
		}
		return nil
	}))
}
