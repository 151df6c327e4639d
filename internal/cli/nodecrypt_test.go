package cli

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

var placeholderPattern = regexp.MustCompile(`placeholder-[a-z]+-[0-9a-f]{12}`)

func TestPlaceholdersNeedNoKeyAndChangeOnlyWithTheSecret(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{
		"salt/app.sls": "@DIR@/out: {file.managed: [source: salt://t.j2, template: jinja]}",
		"salt/t.j2":    "port=81\npw={{ pillar.db.pw }}\n", "out": "port=80\n",
	})
	v.setPassword("marmalade")
	testkit.Check(t, os.RemoveAll(v.path("agekeys")))
	v.local(exitFailed, "state.check", "app")
	v.local(exitOK, "--no-decrypt", "state.check", "app")
	first := v.local(exitOK, "--no-decrypt", "pillar.get", "db:pw")
	if again := v.local(exitOK, "--no-decrypt", "pillar.get", "db:pw"); again != first || !placeholderPattern.MatchString(first) {
		t.Errorf("two runs gave %q and %q", first, again)
	}
	wantParts(t, v.local(exitOK, "--no-decrypt", "state.apply", "app", "test=True"), "+port=81", "+pw="+placeholderPattern.FindString(first))
	v.setPassword("quince")
	if changed := v.local(exitOK, "--no-decrypt", "pillar.get", "db:pw"); changed == first {
		t.Errorf("another secret has the same placeholder, %q", changed)
	}
}

func TestNoDecryptIsRefusedWhereAHostCouldChange(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{
		"config": "test: True", "roster": "web1: {minion_opts: {test: False}}",
		"salt/app.sls":  "@DIR@/out: {file.managed: [contents_pillar: 'db:pw']}",
		"salt/call.sls": "{% do salt['cmd.run']('touch @DIR@/' ~ pillar.db.pw) %}",
	})
	v.setPassword("marmalade")
	for _, args := range [][]string{
		{"web1", "state.apply", "app"}, {"web1", "state.apply", "app", "test=False"}, {"--local", "state.highstate"},
		{"web1", "cmd.run", "true"}, {"-r", "web1", "true"}, {"--key-deploy", "web1", "test.ping"},
		{"--run", "state.orchestrate", "app"},
	} {
		_, stderr := v.run(exitUsage, append([]string{"--no-decrypt"}, args...)...)
		wantParts(t, stderr, "--no-decrypt cannot be used")
	}
	wantParts(t, v.local(exitFailed, "--no-decrypt", "state.check", "call"), "not given a placeholder")
}

func TestKeysOfAFileThatIsEncryptedWholeAreSuppliedWhereNeeded(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{
		"config": "pillar_raise_on_missing: True", "pillar/top.sls": "base: {'*': [plain, vault]}", "pillar/plain.sls": "db: {host: db1}",
		"salt/app.sls": `
@DIR@/a:
  file.managed:
    - contents: {{ pillar.db.host }} {{ pillar.db.pw|upper }} {{ pillar['api'].token }} {{ pillar.level|default('usual') }}
@DIR@/b: {file.managed: [contents_pillar: 'tls:key']}
{{ salt['pillar.get']('api:token') }}: {test.check_pillar: [present: 'db:pw']}`,
		"salt/slip.sls": "{{ grains.nothing }}",
	})
	v.write("pillar/vault.sls", "#!age|yaml\n"+testkit.Must(strconv.Unquote(v.sealed("{db: {pw: marmalade}, api: {token: quince}, tls: {key: medlar}}"))))
	wantParts(t, v.local(exitOK, "state.show_sls", "app"), "db1 MARMALADE quince usual")
	testkit.Check(t, os.RemoveAll(v.path("agekeys")))
	shown := v.local(exitOK, "--no-decrypt", "state.show_sls", "app")
	if !regexp.MustCompile(`db1 PLACEHOLDER-\S+ placeholder-\S+ usual`).MatchString(shown) {
		t.Errorf("got:\n%s", shown)
	}
	v.local(exitOK, "--no-decrypt", "state.apply", "app", "test=True")
	wantParts(t, v.local(exitFailed, "--no-decrypt", "state.check", "slip"), "nothing")
}

func TestADiffWithoutTheKeyMissesNoChangedCiphertext(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{
		"roster": "web1: {}", ".gitignore": "var\nagekeys", "pillar/top.sls": "base: {'*': [vault, whole]}", "salt/top.sls": "base: {'*': [app]}",
		"salt/app.sls": "conf: {file.managed: [name: /etc/app.conf, source: salt://t.j2, template: jinja]}",
		"salt/t.j2":    "port=80\npw={{ pillar.db.pw }}\nlevel={{ salt['pillar.get']('level', 1) }}\n",
	})
	whole := func(plain string) {
		v.write("pillar/whole.sls", "#!age|yaml\n"+testkit.Must(strconv.Unquote(v.sealed(plain))))
	}
	commit := func() {
		testkit.Run(t, "sh", "-ec", "cd "+v.dir+"; git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm change")
	}
	diff := func(status int) string {
		return v.results(status, "--offline", "--no-decrypt", "web1", "state.diff", "HEAD")["web1"]
	}
	v.setPassword("marmalade")
	whole("level: 2")
	testkit.Check(t, os.RemoveAll(v.path("agekeys")))
	commit()
	diff(exitOK)
	v.write("salt/t.j2", strings.Replace(v.read("salt/t.j2"), "80", "81", 1))
	v.setPassword("quince")
	wantParts(t, diff(exitDrift), `"changed": ["conf"]`, "+port=81", "-pw=placeholder-age-", "+pw=placeholder-age-")
	commit()
	whole("level: 3")
	wantParts(t, diff(exitDrift), `"status": "unknown"`, "whose keys")
}

func TestADryRunWithoutTheKeyShowsNoSecretThatTheHostHas(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{
		"salt/app.sls": `
@DIR@/whole: {file.managed: [contents: 'pw={{ pillar.db.pw }}']}
@DIR@/edited: {file.append: [text: port=81]}
@DIR@/app.ini: {ini.options_present: [sections: {db: {pw: {{ pillar.db.pw }}}}]}`,
		"whole": "pw=marmalade\n", "edited": "pw=marmalade\n", "app.ini": "[db]\npw = marmalade\n",
	})
	v.setPassword("marmalade")
	printed := v.local(exitOK, "--no-decrypt", "state.apply", "app", "test=True", "--report", v.path("r.md"))
	wantParts(t, printed, "+pw=placeholder-", "+port=81")
	if all := printed + v.read("r.md"); strings.Contains(all, "marmalade") {
		t.Errorf("the secret is shown:\n%s", all)
	}
}
