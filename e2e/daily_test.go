package e2e

import (
	"strings"
	"testing"
)

func TestDailyWorkRunsAsTheHowToSays(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"web1"}, nil)
	const project = "echo 'salt-ssh: {config_dir: etc}' > Saltfile; mkdir work; cd work\n"
	s.asNewUser(project+strings.Join(shellBlocks(t, "../docs/how-to/daily-work.md"), ""), "web1: Linux\n", "web1: checked by root\n", "-rwxr-x---")
}
