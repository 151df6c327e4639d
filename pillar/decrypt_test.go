package pillar

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func ageKey(t *testing.T) (keydir string, seal func(string) string) {
	identity, err := age.GenerateX25519Identity()
	check(t, err)
	keydir = t.TempDir()
	check(t, os.WriteFile(filepath.Join(keydir, "key.txt"), []byte(identity.String()), 0o600))
	check(t, os.WriteFile(filepath.Join(keydir, "key.pub"), []byte(identity.Recipient().String()), 0o600))
	return keydir, func(plain string) string {
		var sealed strings.Builder
		armoured := armor.NewWriter(&sealed)
		writer, err := age.Encrypt(armoured, identity.Recipient())
		check(t, err)
		_, err = io.WriteString(writer, plain)
		check(t, err, writer.Close(), armoured.Close())
		return sealed.String()
	}
}

func gpgKey(t *testing.T) (keydir string, seal func(string) string) {
	testkit.NeedProgram(t, "gpg")
	keydir, err := os.MkdirTemp("", "gpg") // short, as the agent's socket lives in it
	check(t, err)
	t.Cleanup(func() {
		check(t, exec.Command("gpgconf", "--homedir", keydir, "--kill", "gpg-agent").Run(), os.RemoveAll(keydir))
	})
	gpg := func(input string, args ...string) string {
		command := exec.Command("gpg", append([]string{"--homedir", keydir, "--batch", "--passphrase", ""}, args...)...)
		command.Stdin = strings.NewReader(input)
		output, err := command.Output()
		check(t, err)
		return string(output)
	}
	gpg("", "--quick-generate-key", "test@example.test", "future-default", "default", "never")
	return keydir, func(plain string) string {
		return gpg(plain, "--armor", "--recipient", "test@example.test", "--encrypt")
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestDecryption(t *testing.T) {
	for name, newKey := range map[string]func(*testing.T) (string, func(string) string){"age": ageKey, "gpg": gpgKey} {
		t.Run(name, func(t *testing.T) {
			keydir, seal := newKey(t)
			sealed := seal("plum tart\n")
			keys := fmt.Sprintf("%s_keydir: %s", name, keydir)
			file := func(value string) string {
				return fmt.Sprintf("%s-- pillar/a.sls --\n#!yaml|%s\ndb: {port: 1, pins: [%q]}", topA, name, value)
			}
			lines := strings.Split(sealed, "\n")
			lines[3] = strings.ToUpper(lines[3])
			runAll(t, []compileTest{
				{"renderer", keys + file("pw="+sealed), "{'db': {'port': 1, 'pins': ['pw=plum tart']}}"},
				{"one line", keys + file(strings.ReplaceAll(strings.TrimSpace(sealed), "\n", `\n`)), "{'db': {'port': 1, 'pins': ['plum tart']}}"},
				{"decrypt_pillar", fmt.Sprintf("%s\ndecrypt_pillar: ['db:pw': %s, absent]\npillar: {db: {pw: %q}}", keys, name, sealed), "{'db': {'pw': 'plum tart'}}"},
				{"no keys", file(sealed), "error: db: pins: 0: cannot decrypt with the keys in " + name + "keys"},
				{"damaged", keys + file(strings.Join(lines, "\n")), "error: cannot decrypt"},
				{"cut short", keys + file(sealed[:80]), "error: the ciphertext lacks its line -----END"},
			})

			c, err := New(sitetest.New(t, "-- master --\n"+keys+file(sealed)))
			check(t, err)
			explanation, err := Explain(t.Context(), c, c.site.Env(web1()), nil, "db:pins", ":")
			check(t, err)
			if got := explanation.String(); strings.Contains(got, "plum") || strings.Count(got, "<hidden>") != 2 {
				t.Errorf("the explanation is %s", got)
			}
			whole, err := New(sitetest.New(t, "-- master --\n"+keys+topA+"-- pillar/a.sls --\n#!"+name+"|yaml\n"+seal("db: {pw: fig roll, pin: 8214, tries: 3}")))
			check(t, err)
			explanation, err = Explain(t.Context(), whole, whole.site.Env(web1()), nil, "db", ":")
			check(t, err)
			if got := explanation.Text("value"); got != "{'pw': '<hidden>', 'pin': '<hidden>', 'tries': 3}" {
				t.Errorf("a value of a file that is encrypted whole is shown as %v", got)
			}
			// With the keys gone, only the remembered plain text can serve the next host.
			check(t, os.Rename(keydir, keydir+"-moved"))
			pillar, err := CompileIn(t.Context(), c, c.site.Env(web1()), nil)
			check(t, os.Rename(keydir+"-moved", keydir), err)
			if !strings.Contains(pillar.String(), "plum tart") {
				t.Errorf("the pillar is %s", pillar)
			}
		})
	}
}
