package e2e

import (
	"strings"
	"testing"
)

func TestSecretsHowTo(t *testing.T) {
	t.Parallel()
	// Root's default cache is the machine's own, which a test must leave alone.
	guide := strings.Replace(strings.Join(shellBlocks(t, "../docs/how-to/secrets.md"), ""), "\nfile_roots:", "\nroot_dir: ../var\nfile_roots:", 1)
	newSandbox(t, nil, nil).asNewUser(guide+`
mv ../colleague.key ~/.config/xssh/age.key
echo "the colleague reads $(xssh -c . --offline db1 pillar.get db:password --out=json --out-indent=-1)"
echo "the history holds it $(git log -p | grep -c quince) times"`,
		"password=placeholder-age-", "db.sls: 1 encrypted again", `the colleague reads {"db1": "quince-marmalade"}`, "the history holds it 0 times")
}
