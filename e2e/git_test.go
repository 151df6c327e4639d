package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/gittest"
)

func TestHowToUseFormulasFromGit(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"web1"}, nil)
	forge := filepath.Join(s.root, "forge")
	formula := gittest.Init(t, filepath.Join(forge, "ops/ntp-formula.git"))
	var upgraded string
	for _, tag := range []string{"v1.0", "v2.0"} {
		upgraded = formula.Commit("ntp/init.sls", "/etc/ntp.conf:\n  file.managed:\n    - contents: server {{ pillar.get('ntp', {}).get('server', 'none') }} by "+tag+"\n")
		formula.Git("tag", tag)
	}
	pillar := gittest.Init(t, filepath.Join(forge, "ops/pillar.git"))
	pillar.Commit("top.sls", "base: {'*': [ntp]}\n", "ntp.sls", "ntp:\n  server: time.example.com\n")
	pillar.Git("branch", "-m", "main")
	s.write("home/.gitconfig", "[url \""+forge+"/\"]\ninsteadOf = https://git.example.com/\ninsteadOf = git@git.example.com:\n")

	s.asNewUser(startTutorial(t)+strings.Join(shellBlocks(t, "../docs/how-to/formulas-from-git.md"), ""),
		"+server none by v1.0", "main git@git.example.com:ops/pillar.git ntp.sls:2", "+server time.example.com by v2.0", `"commit": "`+upgraded)
}
