package cli

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/xssh/xssh/internal/test/testkit"
)

// encrypt replaces the process's stdin, so its test cannot be parallel.
func (f *fleet) encrypt(status int, input string, args ...string) string {
	f.t.Helper()
	f.write("stdin", input)
	former := os.Stdin
	os.Stdin = testkit.Must(os.Open(f.path("stdin")))
	defer func() {
		_ = os.Stdin.Close()
		os.Stdin = former
	}()
	stdout, stderr := f.run(status, append([]string{"--encrypt"}, args...)...)
	return stdout + stderr
}

func (f *fleet) configure(settings string) {
	for _, role := range []string{"master", "minion"} {
		f.write(role+".d/more.conf", settings)
	}
}

func TestEncryptPrintsAPillarFile(t *testing.T) {
	v := newVault(t, map[string]string{})
	for input, want := range map[string]string{
		"marmalade\n": `"marmalade"`, "\uFEFF0042\r\n": `"0042"`, " {{ two }}\nlines\n": `" {{ two }}\nlines"`,
	} {
		v.write("pillar/vault.sls", v.encrypt(exitOK, input, "db:no:{{x}}"))
		v.wantLocal(`{"db": {"no": {"{{x}}": `+want+`}}}`, "pillar.items")
	}
	wantParts(t, v.encrypt(exitUsage, "\n", "a"), "no value on stdin")
	wantParts(t, v.encrypt(exitUsage, "x", "a::b"), "needs a pillar key")
	wantNone(t, v.encrypt(exitUsage, "x", "a", "marmalade"), "marmalade")
	wantParts(t, v.encrypt(exitUsage, "x", "a", "--rekey"), "cannot be used together")
	v.configure("age_recipients: [" + v.identity.String() + "]")
	wantNone(t, v.encrypt(exitUsage, "x", "a"), v.identity.String())

	// Those who add a secret need no private key.
	other := testkit.Must(age.GenerateX25519Identity())
	v.write("team", "# Ada\r\n"+other.Recipient().String()+"\r\n")
	v.configure("age_recipients: [@DIR@/team, " + v.identity.Recipient().String() + "]")
	testkit.Check(t, os.RemoveAll(v.path("agekeys")))
	v.write("pillar/vault.sls", v.encrypt(exitOK, "quince", "pw"))
	for _, identity := range []*age.X25519Identity{v.identity, other} {
		v.write("agekeys/key", identity.String())
		v.wantLocal(`"quince"`, "pillar.get", "pw")
	}
}

func TestEncryptAndRekeyWithGPG(t *testing.T) {
	home, next := newGPGHome(t), newGPGHome(t)
	f := newFleet(t, map[string]string{"pillar/top.sls": "base: {'*': [vault]}"})
	wantParts(t, f.encrypt(exitUsage, "x", "pw"), "age_recipients or gpg_recipients")
	f.configure("gpg_keydir: " + home)
	file := f.encrypt(exitOK, "marmalade", "pw")
	_, block, _ := strings.Cut(file, "pw: |\n")
	f.write("pillar/vault.sls", file+"line: "+strconv.Quote(strings.ReplaceAll(block, "  ", ""))+"\n")
	_, stderr := f.run(exitUsage, "--rekey")
	wantParts(t, stderr, "gpg_recipients")

	testkit.Run(t, "sh", "-ec", fmt.Sprintf("gpg --homedir %s --export | gpg -q --homedir %s --import", next, home))
	fingerprint := regexp.MustCompile(`[0-9A-F]{40}`).FindString(testkit.Run(t, "gpg", "-q", "--homedir", next, "--list-keys"))
	f.configure("gpg_keydir: " + home + "\ngpg_recipients: ['" + fingerprint + "']")
	f.run(exitOK, "--rekey")
	f.local(exitFailed, "pillar.items")
	f.configure("gpg_keydir: " + next)
	f.wantLocal(`{"pw": "marmalade", "line": "marmalade"}`, "pillar.items")
}

func TestRekeyChangesOnlyTheMessages(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{"pillar/top.sls": "base: {'*': [vault, whole, windows]}"})
	laidOut := func(plain, between string) string {
		return strings.ReplaceAll(strings.TrimSpace(testkit.Must(strconv.Unquote(v.sealed(plain)))), "\n", between)
	}
	retired := "# " + laidOut("retired", "\n# ")
	files := map[string]string{
		"pillar/vault.sls": "#!jinja|yaml|age\n{% set n = 1 %}  # kept  \na:\n  - |\n    " + laidOut("one", "\n    ") +
			"\nb: \"pw=" + laidOut("two", `\n`) + "\"\n" + retired + "\nc: '" + laidOut("three", "\n\n  ") + "'",
		"pillar/whole.sls":   "#!age|yaml\n" + laidOut("d: four", "\n") + "\n",
		"pillar/windows.sls": "\uFEFF#!yaml|age\r\ne: |\r\n  " + laidOut("five", "\r\n  ") + "\r\n",
		"pillar/README":      "A message starts with -----BEGIN AGE ENCRYPTED FILE----- and so on.\n",
	}
	for name, text := range files {
		v.write(name, text)
	}
	testkit.Check(t, os.Symlink("whole.sls", v.path("pillar/link.sls")))
	testkit.Check(t, os.Chmod(v.path("pillar/vault.sls"), 0o640))
	v.write("pillar/sops.yaml", "f: six")
	v.sops("pillar/sops.yaml")
	ofSops := v.read("pillar/sops.yaml")
	next := testkit.Must(age.GenerateX25519Identity())
	v.configure("age_recipients: " + next.Recipient().String())

	stranger := vault{v.fleet, next}
	v.write("pillar/z.sls", "\n\nx: "+stranger.sealed("lost"))
	_, stderr := v.run(exitUsage, "--rekey")
	wantParts(t, stderr, "z.sls:3", "no file was changed")
	for name, text := range files {
		if v.read(name) != text {
			t.Errorf("%s was changed", name)
		}
	}

	testkit.Check(t, os.Remove(v.path("pillar/z.sls")))
	stdout, stderr := v.run(exitOK, "--rekey")
	wantParts(t, stdout+stderr, "vault.sls: 3", "whole.sls: 1", "sops updatekeys")
	wantParts(t, v.read("pillar/vault.sls"), retired)
	base64 := regexp.MustCompile(`[A-Za-z0-9+/=]{4,}`)
	for name, text := range files {
		// A message for one recipient keeps its length, so all else stands where it stood.
		if after := v.read(name); len(after) != len(text) || base64.ReplaceAllString(after, "") != base64.ReplaceAllString(text, "") {
			t.Errorf("%s went from\n%s\nto\n%s", name, text, after)
		}
	}
	if mode := testkit.Must(os.Lstat(v.path("pillar/vault.sls"))).Mode(); mode != 0o640 || v.read("pillar/sops.yaml") != ofSops {
		t.Errorf("the mode is %v, or the file of sops was changed", mode)
	}
	v.local(exitFailed, "pillar.items")
	v.write("agekeys/key", next.String())
	v.wantLocal(`{"a": ["one"], "b": "pw=two", "c": "three", "d": "four", "e": "five"}`, "pillar.items")
}

func TestRekeyDropsNoRecipientByDefault(t *testing.T) {
	v := newVault(t, map[string]string{})
	other := testkit.Must(age.GenerateX25519Identity())
	v.configure(fmt.Sprintf("age_recipients: [%s, %s]", v.identity.Recipient(), other.Recipient()))
	v.write("pillar/vault.sls", v.encrypt(exitOK, "marmalade", "pw"))
	v.configure("")
	_, stderr := v.run(exitUsage, "--rekey")
	wantParts(t, stderr, "vault.sls:3", "age_recipients")
	v.write("agekeys/other", other.String())
	v.run(exitOK, "--rekey")
}
