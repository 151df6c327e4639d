package git

import (
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFilesSayWhatGitDoes(t *testing.T) {
	f := setUp(t)
	const key = "remote.origin.url"
	fromFiles, fromGit := Runner{}.At(f.Path("clone")), Runner{}.In(f.Path("clone"))
	for _, c := range []struct {
		change                  string
		plainHead, plainSetting bool
	}{
		{"true", true, true},
		{"git checkout -qb a/b; echo 3 >v; git config --add " + key + " 'a = b'", true, true},
		{`printf '[Remote "origin"]\n URL = x\n[remote "Origin"]\n url = y\n' >>.git/config`, true, true},
		{`git pack-refs --all; git config ` + key + ` 'a#b'`, false, false},
		{`git checkout -q --detach; printf '[remote.origin]\n url = x\n' >>.git/config`, false, false},
		{`git checkout -q --orphan new; printf '[remote "origin"] url = x\n' >>.git/config`, false, false},
		{`git symbolic-ref refs/heads/b refs/heads/main; git symbolic-ref HEAD refs/heads/b; printf '[remote "origin"]\nurl=x\n' >>.git/config`, false, false},
		{`git config ` + key + ` ' x'`, true, false},
		{`mv .git ../moved; echo gitdir: ../moved >.git`, false, false},
	} {
		f.sh("rm -rf clone moved; git clone -q origin clone; cd clone; " + c.change)
		_, plainHead := fromFiles.plainHead()
		_, plainSetting := fromFiles.plainSetting(key)
		if plainHead != c.plainHead || plainSetting != c.plainSetting {
			t.Errorf("after %s, files gave the head: %v, and the setting: %v", c.change, plainHead, plainSetting)
		}
		read := func(r Repo) [2]any {
			head, err := r.Head(t.Context())
			testkit.Check(t, err)
			setting, err := r.Setting(t.Context(), key)
			testkit.Check(t, err)
			return [2]any{head, setting}
		}
		if got, want := read(fromFiles), read(fromGit); got != want {
			t.Errorf("after %s: %q, but git says %q", c.change, got, want)
		}
	}
}
