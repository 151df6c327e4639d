package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// sops encrypts a file of the fleet in place, for its age key.
func (v vault) sops(name string, flags ...string) {
	args := append([]string{"encrypt", "--in-place", "--age", v.identity.Recipient().String()}, flags...)
	testkit.Run(v.t, testkit.NeedProgram(v.t, "sops"), append(args, v.path(name))...)
}

func (f *fleet) wantLocal(want string, args ...string) {
	f.t.Helper()
	if got := f.results(exitOK, append([]string{"--local", "--id", "me"}, args...)...)["local"]; got != want {
		f.t.Errorf("xssh %q gave\n%s, not\n%s", args, got, want)
	}
}

func TestSops(t *testing.T) {
	t.Parallel()
	const values = `
# a comment
db:
  pw: "{{ marmalade }}"
  texts: ["yes", "0644", "12:30", "1_000", ""]
  others:
    # a comment among items
    - 54321
    - 2.0
    - true
    - null
  host_unencrypted: database1
`
	const want = `{"pw": "{{ marmalade }}", "texts": ["yes", "0644", "12:30", "1_000", ""], "others": [54321, 2.0, true, null], "host_unencrypted": "database1"}`
	const app = "x: {test.configurable_test_state: [comment: {{ (pillar.db.pw ~ ' at ' ~ pillar.db.host_unencrypted)|json }}]}"
	t.Run("as YAML", func(t *testing.T) {
		t.Parallel()
		v := newVault(t, map[string]string{"pillar/vault.sls": values, "salt/app.sls": app})
		v.sops("pillar/vault.sls", "--input-type=yaml", "--output-type=yaml")
		sealed := v.read("pillar/vault.sls")
		v.write("pillar/vault.sls", "\uFEFF"+strings.ReplaceAll(sealed, "\n", "\r\n"))
		v.wantLocal(want, "pillar.get", "db")
		wantParts(t, v.local(exitOK, "state.apply", "app"), "<hidden> at database1")

		v.write("pillar/vault.sls", strings.Replace(sealed, "database1", "elsewhere", 1))
		shown := v.local(exitFailed, "state.apply", "app")
		wantParts(t, shown, "vault.sls", "MAC")
		wantNone(t, shown, "marmalade")

		v.write("pillar/vault.sls", sealed)
		testkit.Check(t, os.RemoveAll(v.path("agekeys")))
		v.local(exitFailed, "state.check", "app")
		wantParts(t, v.local(exitOK, "--no-decrypt", "state.apply", "app", "test=True"), "placeholder-sops-", " at database1")
	})
	t.Run("whole", func(t *testing.T) {
		t.Parallel()
		v := newVault(t, map[string]string{"pillar/vault.sls": "db: {pw: marmalade-{{ grains.id }}, host_unencrypted: db}", "salt/app.sls": app})
		v.sops("pillar/vault.sls")
		v.wantLocal(`"marmalade-me"`, "pillar.get", "db:pw")
		wantNone(t, v.local(exitOK, "state.apply", "app"), "marmalade")
		wantParts(t, v.local(exitOK, "--no-decrypt", "state.show_sls", "app"), "placeholder-value-")
	})
	t.Run("as JSON and only imported", func(t *testing.T) {
		t.Parallel()
		v := newVault(t, map[string]string{"pillar/vault.sls": `{"db": {"pw": "marmalade"}}`, "salt/app.sls": "x: test.nop"})
		v.sops("pillar/vault.sls", "--input-type=json", "--output-type=json")
		v.wantLocal(`"marmalade"`, "pillar.get", "db:pw")
		v.write("pillar/data.json", v.read("pillar/vault.sls"))
		v.write("pillar/vault.sls", "{% import_json 'data.json' as d %}db: {{ d.db|json }}")
		wantParts(t, v.local(exitFailed, "state.apply", "app"), "db:pw holds ciphertext", "sops")
	})
}

func TestSopsRunsOnceForAllHostsWithItsOwnKeys(t *testing.T) {
	v := newVault(t, map[string]string{"pillar/vault.sls": "pw: marmalade", "roster": "a: {}\nb: {}\nc: {}"})
	v.sops("pillar/vault.sls", "--input-type=yaml", "--output-type=yaml")
	testkit.Check(t, os.Rename(v.path("agekeys"), v.path("own")))
	t.Setenv("SOPS_AGE_KEY_FILE", v.path("own/key"))
	testkit.StandIn(t, "sops", "echo >> "+v.path("runs")+"; exec "+testkit.NeedProgram(t, "sops")+` "$@"`)
	if got := v.results(exitOK, "--offline", "*", "pillar.get", "pw"); got["c"] != `"marmalade"` || v.read("runs") != "\n" {
		t.Errorf("got %v, in %d runs", got, len(v.read("runs")))
	}
}

// newGPGHome returns a folder with a new key for test@example.test.
func newGPGHome(t *testing.T) string {
	home := testkit.SharedDir(t)
	testkit.Check(t, os.Chmod(home, 0o700))
	testkit.Run(t, testkit.NeedProgram(t, "gpg"), "--homedir", home, "-q", "--batch", "--passphrase", "", "--quick-gen-key", "test@example.test", "future-default", "default", "never")
	t.Cleanup(func() { _ = exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run() }) //nolint:noctx // the test's context has ended
	return home
}

func TestPass(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "pass")
	home := newGPGHome(t)
	f := newFleet(t, map[string]string{"pillar/top.sls": "base: {'*': [vault]}", "salt/app.sls": "x: {test.configurable_test_state: [comment: {{ pillar.pw }}]}"})
	testkit.Run(t, "env", "GNUPGHOME="+home, "PASSWORD_STORE_DIR="+f.path("store"), "sh", "-ec", "pass init test@example.test; echo marmalade | pass insert -m db/main")
	base := f.read("minion")
	use := func(home, config, pillar string) {
		f.write("minion", base+"pass_dir: @DIR@/store\npass_gnupghome: "+home+"\n"+config)
		f.write("pillar/vault.sls", "#!yaml|pass\n"+pillar)
	}

	use(home, "", "{pw: db/main, others: [db, db/mian, --help, ../store/db/main, 5]}")
	f.wantLocal(`{"pw": "marmalade", "others": ["db", "db/mian", "--help", "../store/db/main", 5]}`, "pillar.items")
	shown := f.local(exitOK, "state.apply", "app")
	wantParts(t, shown, "<hidden>", "no entry db/mian")
	wantNone(t, shown, "marmalade")

	const prefix = "pass_variable_prefix: 'pass:'\n"
	use(home, prefix, "{pw: 'pass:db/main', other: db/main}")
	f.wantLocal(`{"pw": "marmalade", "other": "db/main"}`, "pillar.items")
	use(home, prefix, "pw: pass:db/mian")
	wantParts(t, f.local(exitFailed, "state.apply", "app"), "no entry db/mian")
	use(home, prefix+"pass_strict_fetch: False", "pw: pass:db/mian")
	f.wantLocal(`"pass:db/mian"`, "pillar.get", "pw")

	// Without the key, Salt would deploy the entry's name.
	use(f.path("no-keys"), "", "pw: db/main")
	wantParts(t, f.local(exitFailed, "state.apply", "app"), "cannot read the entry db/main")
	wantParts(t, f.local(exitOK, "--no-decrypt", "pillar.get", "pw"), "placeholder-pass-")
	testkit.Check(t, os.RemoveAll(f.path("store")))
	wantParts(t, f.local(exitFailed, "state.apply", "app"), "pass has no store")
	use(home, prefix, "pw: pass:db/main")
	wantParts(t, f.local(exitOK, "--no-decrypt", "pillar.get", "pw"), "placeholder-pass-")
}

func TestAWholeNumberInAJSONFileOfSopsStaysWhole(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{"plain.json": `{"db": {"port": 5432, "share": 0.5}}`})
	v.sops("plain.json")
	v.write("pillar/vault.sls", "\uFEFF"+strings.ReplaceAll(v.read("plain.json"), "\n", "\r\n"))
	v.wantLocal(`{"port": 5432, "share": 0.5}`, "pillar.get", "db")
}
