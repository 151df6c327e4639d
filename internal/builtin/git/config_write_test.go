package git

import (
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestConfigIsWrittenAsGitDoesButNotThroughArgv(t *testing.T) {
	f := setUp(t)
	f.sh(`git init -q ours; git init -q theirs; mkdir ours/sub; chmod 640 ours/.git/config`)
	settings := [][2]string{
		{"http.extraHeader", "Authorization: Bearer s3cret"}, {"a.b", " s3cret; \"x\" \\ \t\n# "}, {"a.c", ""}, {"A.B", "-s3cret"},
		{`url.https://me:s3cret"@git.test/.insteadOf`, "one"}, {`URL.https://me:s3cret"@git.test/.insteadof`, "two"},
	}
	for _, setting := range settings {
		testkit.Must(Repo{Dir: f.Path("theirs")}.Run(t.Context(), "config", "--", setting[0], setting[1]))
	}
	log := t.TempDir() + "/argv"
	testkit.StandIn(t, "git", `echo "$*" >>`+log+`; exec `+testkit.NeedProgram(t, "git")+` "$@"`)
	for _, setting := range settings {
		f.Converge("git.config_set", "name", setting[0], "value", setting[1], "repo", f.Path("ours/sub"))
	}
	f.Want("ours/.git/config", f.Read("theirs/.git/config"))
	if argv := string(testkit.Must(os.ReadFile(log))); strings.Contains(argv, "s3cret") {
		t.Errorf("git was run with\n%s", argv)
	}
	if mode := testkit.Must(os.Stat(f.Path("ours/.git/config"))).Mode(); mode != 0o640 {
		t.Errorf("the mode became %v", mode)
	}
}

func TestConfigKeepsToGitsLock(t *testing.T) {
	f := setUp(t)
	f.sh(`git init -q repo`)
	f.Fails("invalid key", "git.config_set", "name", "a.1", "value", "x", "repo", f.Path("repo"))
	f.Converge("git.config_set", "name", "a.b", "value", "x", "repo", f.Path("repo"))
	f.Write("repo/.git/config.lock", "another git's")
	f.Fails("cannot lock", "git.config_set", "name", "a.b", "value", "y", "repo", f.Path("repo"))
	f.Want("repo/.git/config.lock", "another git's")
}
