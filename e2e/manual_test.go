package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(t, page), -1) {
		blocks = append(blocks, found[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s blocks", page, language)
	}
	return blocks
}

func shellBlocks(t *testing.T, page string) []string { return codeBlocks(t, page, "sh") }

// asNewUser runs a script in a home whose ssh config leads web1.example.com to the test host,
// checks that it prints some texts, and returns all that it printed.
func (s *sandbox) asNewUser(script string, wants ...string) string {
	s.t.Helper()
	got := s.run("sh", "-ec", `export HOME="$PWD/home" XDG_CACHE_HOME="$PWD/home/cache" PATH="$PWD/bin:$PATH"
export GIT_AUTHOR_NAME=ada GIT_AUTHOR_EMAIL=ada@example.com GIT_COMMITTER_NAME=ada GIT_COMMITTER_EMAIL=ada@example.com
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
	return got.stdout
}

const tutorial = "../docs/tutorial.md"

// startTutorial makes the tutorial's site. Root's default cache is the machine's own, which a test must leave alone.
func startTutorial(t *testing.T) string {
	return shellBlocks(t, tutorial)[0] + "echo 'root_dir: ../var' | tee -a master >> minion\n"
}

func TestTheTutorialAndThenDebuggingATemplate(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "git")
	s := newSandbox(t, []string{"web1"}, nil)
	s.asNewUser("exec 2>&1\n"+startTutorial(t)+strings.Join(shellBlocks(t, tutorial)[1:], ""),
		append(codeBlocks(t, tutorial, "text"), "-I was here", "in_sync", "top.sls:3", "site.sls:1", "source_hash")...)

	const page = "../docs/how-to/debug-a-template.md"
	logged := regexp.MustCompile("`({% do .*?)`").FindStringSubmatch(readFile(t, page))[1]
	s.asNewUser("exec 2>&1; cd site\n"+strings.Join(shellBlocks(t, page), "")+
		"echo '"+logged+"' >> salt/app.conf.j2; xssh --offline web1 state.render /etc/app.conf app",
		append(codeBlocks(t, page, "text"), "site.sls:2", `"debug": false`, "listen 9090", "next is 8081", `"port": 8080}`)...)
}

func TestSwitchingFromSaltSSH(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"web1", "web2"}, map[string]string{
		"Saltfile":      "salt-ssh:\n  config_dir: etc\n  ssh_max_procs: 30\n",
		"salt/top.sls":  "base: {'*': [motd]}\n",
		"salt/motd.sls": "/etc/motd:\n  file.managed:\n    - contents: this is {{ grains.id }}\n",
	})
	s.asNewUser("exec 2>&1\n"+strings.Join(shellBlocks(t, "../docs/how-to/switch-from-salt-ssh.md"), "")+"xssh '*' file.read /etc/motd --out=txt",
		"Plan: 2 states to change on 2 hosts", "web1: this is web1", "web2: this is web2")
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "git")
	s := newSandbox(t, []string{"web1", "web2", "db1"}, map[string]string{
		"Saltfile":        "salt-ssh: {config_dir: etc}\n",
		"pillar/top.sls":  "base: {'*': [shop]}\n",
		"pillar/shop.sls": "workers: 4\n",
		"salt/top.sls":    "base: {'web*': [shop], 'db*': [db]}\n",
		"salt/shop.sls":   "/etc/shop.conf:\n  file.managed:\n    - contents: |\n        listen 8080\n        workers {{ pillar.workers }}\n",
		"salt/db.sls":     "/etc/db.conf:\n  file.managed:\n    - contents: max_connections 100\n",
	})
	s.asNewUser(`git init -qb main && git add Saltfile etc salt pillar && git commit -qm Start
xssh '*' state.apply
xssh -r db1 'echo max_connections 500 > /etc/db.conf'
echo 'workers: 8' > pillar/shop.sls`)
	for _, block := range codeBlocks(t, "../README.md", "console") {
		command, shown, _ := strings.Cut(strings.TrimPrefix(block, "$ "), "\n")
		if printed := s.asNewUser(command + " || [ $? = 10 ]"); printed != shown {
			t.Errorf("%s prints:\n%s", command, printed)
		}
	}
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
