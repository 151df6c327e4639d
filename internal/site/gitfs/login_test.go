package gitfs_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// Its first word is what the tests look for, in any encoding of the rest.
const password = `hunter2 $(id) "/@:%#`

// watchGit gives git a config of the test's own, and has it trace the argv of all that it starts into the cache.
func (f *fixture) watchGit(config string) {
	testkit.Write(f.t, f.path("gitconfig"), config, 0o600)
	testkit.Write(f.t, f.path("var/trace"), "", 0o600)
	f.t.Setenv("GIT_CONFIG_GLOBAL", f.path("gitconfig"))
	f.t.Setenv("GIT_TRACE2", f.path("var/trace"))
}

func (f *fixture) wantNoPasswordIn(texts ...string) {
	f.t.Helper()
	testkit.Check(f.t, filepath.WalkDir(f.path("var"), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		texts = append(texts, path+"\n"+string(content))
		return err
	}))
	if !strings.Contains(strings.Join(texts, ""), " fetch ") {
		f.t.Error("git has left no trace")
	}
	for _, text := range append(texts, f.log.String()) {
		if strings.Contains(text, "hunter2") {
			f.t.Errorf("the password is in: %s", text)
		}
	}
}

func TestPasswordOverHTTP(t *testing.T) {
	f := newFixture(t).serve("me", password)
	f.repo.Commit("file", "text")
	for _, text := range []string{
		"gitfs_remotes: ['http://" + url.UserPassword("me", password).String() + "@@HOST@/tree']",
		"gitfs_remotes: [{'@HTTP@/tree': [user: me, password: '" + password + "', insecure_auth: True]}]",
		"gitfs_remotes: ['@HTTP@/tree']\ngitfs_user: me\ngitfs_insecure_auth: True\ngitfs_password: '" + password + "'",
		"gitfs_remotes: ['@HTTP@/tree']\next_pillar: [git: [{'dev @HTTP@/tree': [fallback: master, root: p, user: me, password: '" + password + "', insecure_auth: True]}]]",
	} {
		f.dropCache()
		f.watchGit("[credential]\nhelper = store --file " + f.path("var/stored"))
		f.configure(text)
		s := f.open()
		f.wantFiles(s, "file", "text")
		path, _, err := f.remotes().Lock(t.Context(), "")
		testkit.Check(t, err)
		f.wantNoPasswordIn(data.Repr(s.Config.Opts), fmt.Sprint(s.Git.Used()), s.Secrets.Hide(password), string(testkit.Must(os.ReadFile(path))))
		testkit.Check(t, os.Remove(path))

		f.configure(strings.Replace(text, "hunter2", "hunter2-wrong", 1))
		f.wantNoPasswordIn(f.wantRefusal("cannot fetch "+f.server.URL+"/tree", "Authentication failed"))
	}
}

func TestUsersOwnCredentialHelper(t *testing.T) {
	f := newFixture(t).serve("me", password)
	f.repo.Commit("file", "text")
	f.watchGit("")
	f.configure("gitfs_remotes: ['@HTTP@/tree']")
	f.wantRefusal("terminal prompts disabled")

	f.watchGit("[credential]\nhelper = store --file " + f.path("stored"))
	line := func(user string) string {
		return "http://" + url.UserPassword(user, password).String() + "@" + f.server.Listener.Addr().String() + "\n"
	}
	testkit.Write(t, f.path("stored"), line("me"), 0o600)
	f.wantFiles(f.open(), "file", "text")
	// The user in an address picks among the helper's logins.
	testkit.Write(t, f.path("stored"), line("other")+line("me"), 0o600)
	f.configure("gitfs_remotes: ['http://me@@HOST@/tree']")
	f.wantFiles(f.open(), "file", "text")
}

func TestTokenAsTheUserAndAnUnknownCertificate(t *testing.T) {
	const token = "hunter2-0123456789abcdef"
	f := newFixture(t)
	f.server = gittest.NewServer(t, f.path("served"), token, "")
	f.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.server.StartTLS()
	f.repo.Commit("file", "text")
	f.watchGit("")
	f.configure("gitfs_remotes: ['https://" + token + "@@HOST@/tree']")
	refusal := f.wantRefusal("certificate")
	f.configure("gitfs_ssl_verify: False\ngitfs_remotes: ['https://" + token + "@@HOST@/tree']")
	s := f.open()
	f.wantFiles(s, "file", "text")
	f.wantNoPasswordIn(refusal, data.Repr(s.Config.Opts), s.Secrets.Hide(token))
}

func TestRemotesWithOneAddressAreVerifiedIfAnyAsks(t *testing.T) {
	f := newFixture(t)
	f.server = gittest.NewServer(t, f.path("served"), "", "")
	f.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.server.StartTLS()
	f.repo.Commit("file", "text")
	f.watchGit("")
	const lax, strict = "{'@HTTP@/tree': [ssl_verify: False]}", "'@HTTP@/tree'"
	for _, text := range []string{
		"gitfs_remotes: [" + lax + ", " + strict + "]",
		"gitfs_remotes: [" + strict + ", " + lax + "]",
		"gitfs_remotes: [" + lax + "]\next_pillar: [git: ['master @HTTP@/tree']]",
	} {
		f.configure(text)
		f.wantRefusal("certificate")
	}
	f.wantFetches(0)

	f.configure("gitfs_remotes: [" + lax + "]")
	first := f.remotes()
	testkit.Check(t, first.Open(t.Context(), gitfs.Options{}))
	f.configure("gitfs_remotes: [" + strict + "]")
	second := f.remotes()
	second.ShareFetches(first)
	testkit.WantError(t, second.Open(t.Context(), gitfs.Options{}), "certificate")
}

func TestEveryLoginOfOneAddressIsTriedAndHidden(t *testing.T) {
	f := newFixture(t).serve("me", "hunter2-new")
	f.repo.Commit("file", "text")
	f.watchGit("")
	for _, text := range []string{
		"gitfs_remotes: ['http://me:hunter2-old@@HOST@/tree', 'http://me:hunter2-new@@HOST@/tree']",
		"gitfs_remotes: ['http://me:hunter2-new@@HOST@/tree', 'http://me:hunter2-old@@HOST@/tree']",
	} {
		f.dropCache()
		f.configure(text)
		s := f.open()
		f.wantFiles(s, "file", "text")
		f.wantNoPasswordIn(s.Secrets.Hide("hunter2-old hunter2-new"))
	}
}

func TestKeyOverSSH(t *testing.T) {
	testkit.NeedProgram(t, "ssh")
	f, key := newFixture(t), sshtest.NewKey()
	f.repo.Commit("file", "text")
	server := testkit.Must(sshtest.Start(sshtest.Options{Home: f.path("served"), Keys: []ssh.PublicKey{key.PublicKey()}, Busy: 2}))
	defer server.Close()
	sealed := testkit.Must(ssh.MarshalPrivateKeyWithPassphrase(key.Private, "", []byte(password)))
	testkit.Write(t, f.path("my key"), string(pem.EncodeToMemory(sealed)), 0o600)
	testkit.Write(t, f.path("ssh_config"), fmt.Sprintf("Host forge\nHostName %s\nPort %d\nIdentityAgent none\nUserKnownHostsFile %s\n", server.Host, server.Port, f.path("known_hosts")), 0o600)
	f.watchGit("[core]\nsshCommand = ssh -F " + f.path("ssh_config"))
	remote := "gitfs_privkey: '@DIR@/my key'\ngitfs_pubkey: unused\ngitfs_remotes: ['git@forge:tree']\n"

	// The server first hangs up, as a busy one does. Then nothing answers the question about its key.
	f.configure(remote + "gitfs_passphrase: '" + password + "'")
	f.wantRefusal("cannot fetch git@forge:tree", "Host key verification failed")
	testkit.Write(t, f.path("known_hosts"), server.KnownHostsLine(), 0o600)
	s := f.open()
	f.wantFiles(s, "file", "text")
	if logins := server.Logins.Load(); logins != 1 {
		t.Errorf("there were %d logins", logins)
	}
	f.configure(remote)
	f.wantNoPasswordIn(data.Repr(s.Config.Opts), f.wantRefusal("Permission denied"))
}
