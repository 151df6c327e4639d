package pkgrepo

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

// converge applies pkgrepo.managed to the repositories in a folder, and checks that it then has nothing to do.
func converge(t *testing.T, h *statetest.Host, family string, args ...any) {
	t.Helper()
	d := newDefinition()
	_, err := arg.Bind(&d, arg.List{Keywords: data.NewMap(append(args, "refresh_db", false)...)})
	for run := 0; run < 2 && err == nil; run++ {
		var p *state.Plan
		if family == "Debian" {
			p, err = d.planApt(h.Env, h.Dir)
		} else {
			p, err = d.planRepoFile(h.Env, family, h.Dir)
		}
		if err != nil {
			break
		}
		if result := p.Apply(t.Context()); result.Outcome != state.Succeeded || run == 1 && !p.Empty() {
			t.Errorf("%v, run %d: %s", args, run+1, result.Comment)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

const stanzas = "# top\n\nTypes: deb\nURIs: http://a/\nSuites: one two\nComponents: main extra\nSigned-By:\n KEY\n .\n MORE\n\n\nTypes:  deb\nURIs: http://b\nSuites: ./"

func TestAptSources(t *testing.T) {
	h := statetest.New(t)
	h.Write("sources.list", "# note\n#deb http://c one main\ndeb   http://d one main")
	h.Write("sources.list.d/os.sources", stanzas)
	stale := h.Write("sources.list.d/e.list", "deb http://e old main\n")
	converge(t, h, "Debian", "name", "deb http://a two extra")
	converge(t, h, "Debian", "name", "deb http://d/ one main", "file", h.Path("sources.list.d/d.list"))
	h.Want("sources.list.d/os.sources", stanzas)

	converge(t, h, "Debian", "name", "deb http://c one main", "comps", "main,more")
	converge(t, h, "Debian", "name", "deb http://f one main", "architectures", "arm64")
	h.Want("sources.list", "# note\ndeb http://c one main more\ndeb   http://d one main\ndeb [arch=arm64] http://f one main\n")

	key := "-----BEGIN PGP PUBLIC KEY BLOCK-----\nVersion: 1\n\nmAFh\n=abcd\n-----END PGP PUBLIC KEY BLOCK-----\n"
	line := "deb [signed-by=" + h.Path("keys/e.gpg") + "] http://e new main"
	converge(t, h, "Debian", "name", line, "file", stale, "clean_file", true, "key_text", key)
	h.Want("sources.list.d/e.list", line+"\n")
	h.Want("keys/e.gpg", "\x98\x01a")

	converge(t, h, "Debian", "name", "deb http://a/ two main", "disabled", true)
	common := "Components: main extra\nSigned-By:\n KEY\n .\n MORE\n"
	h.Want("sources.list.d/os.sources", "# top\n\nTypes: deb\nURIs: http://a/\nSuites: one\n"+common+
		"\nTypes: deb\nURIs: http://a/\nSuites: two\n"+common+"Enabled: no\n\nTypes:  deb\nURIs: http://b\nSuites: ./\n")
}

func TestRepoFiles(t *testing.T) {
	h := statetest.New(t)
	base := "# top\n[base]\nname = base\nmirrorlist = http://m\ngpgcheck = yes\n\n"
	path := h.Write("os.repo", base+"[other]\nbaseurl=http://o")
	converge(t, h, "RedHat", "name", "base", "mirrorlist", "http://m", "gpgcheck", true)
	h.Want("os.repo", base+"[other]\nbaseurl=http://o")

	converge(t, h, "RedHat", "name", "base", "baseurl", "http://b", "enabled", false)
	h.Want("os.repo", "# top\n[base]\nname = base\ngpgcheck = yes\nbaseurl=http://b\nenabled=0\n\n[other]\nbaseurl=http://o")
	converge(t, h, "RedHat", "name", "new", "humanname", "New", "baseurl", "http://n", "gpgkey", []string{"a", "b"}, "comments", []string{"ours"})
	h.Want("new.repo", "[new]\nbaseurl=http://n\ngpgkey=a\n b\nname=New\nenabled=1\n# ours\n\n")
	converge(t, h, "Suse", "name", "suse", "url", "http://s", "refresh", true)
	h.Want("suse.repo", "[suse]\nautorefresh=1\nbaseurl=http://s\nname=suse\nenabled=1\n\n")

	repo, err := findRepo(h.Dir, "base")
	if got := repo.Removal(); err != nil || got.Path != path || got.After != "# top\n[other]\nbaseurl=http://o" {
		t.Errorf("removing leaves %q: %v", got.After, err)
	}
}

func TestAbsentTakesOnlyTheNamedComponents(t *testing.T) {
	h := statetest.New(t)
	h.Write("sources.list", "deb http://a one main extra\ndeb [arch=i386] http://a one main\ndeb-src http://a one main\n")
	p, err := removal{repository: repository{Name: "deb http://a/ one main"}}.planApt(h.Env, h.Dir)
	if err != nil {
		t.Fatal(err)
	}
	want := "--- \n+++ \n@@ -1,3 +1,3 @@\n-deb http://a one main extra\n+deb http://a one extra\n deb [arch=i386] http://a one main\n deb-src http://a one main\n"
	if diff := cmp.Diff(want, p.Predict().Changes.Text("diff")); diff != "" {
		t.Error(diff)
	}
}

func TestDisablesEveryCopy(t *testing.T) {
	h := statetest.New(t)
	h.Write("sources.list", "# deb http://a one main\ndeb http://a one main\n")
	h.Write("sources.list.d/a.list", "deb http://a/ one main\ndeb http://a two main\n")
	converge(t, h, "Debian", "name", "deb http://a one main", "disabled", true)
	h.Want("sources.list", "# deb http://a one main\n# deb http://a one main\n")
	h.Want("sources.list.d/a.list", "# deb http://a/ one main\ndeb http://a two main\n")
}

func TestFunctionsChangeOnlyWhatIsGiven(t *testing.T) {
	h := statetest.New(t)
	defer func(usual string) { etc = usual }(etc)
	etc = h.Dir
	call := func(family, function, repo string, keywords ...any) string {
		h.Env.Grains.Set("os_family", family)
		value, err := h.Env.Call(t.Context(), function, arg.List{Positional: []data.Value{repo}, Keywords: data.NewMap(keywords...)})
		if err != nil {
			return err.Error()
		}
		return strings.ReplaceAll(data.Repr(value), h.Dir, "")
	}
	check := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	h.Write("yum.repos.d/os.repo", "[a]\nname=Ours\nbaseurl=http://a\nenabled=no\nproxy=x\n")
	check(call(redHat, "pkg.mod_repo", "a", "gpgcheck", true, "proxy", ""),
		"{'/yum.repos.d/os.repo': {'a': {'name': 'Ours', 'baseurl': 'http://a', 'enabled': 'no', 'gpgcheck': '1'}}}")
	check(call(redHat, "pkg.mod_repo", "a", "enabled", 1, "name", "New"), "'name': 'New', 'baseurl': 'http://a', 'enabled': '1'")
	check(call(redHat, "pkg.mod_repo", "b", "name", "B"), "needs a baseurl")
	check(call(redHat, "pkg.del_repo", "a"), "Removed")
	check(call(redHat, "pkg.del_repo", "a"), "there is no repository a")

	const line = "deb http://a one main"
	h.Write("apt/sources.list", "# "+line+"\n")
	check(call(debian, "pkg.mod_repo", line, "architectures", "arm64", "refresh", false), "'line': '# deb [arch=arm64] http://a one main'")
	check(call(debian, "pkg.mod_repo", line, "disabled", false, "refresh", false), "'disabled': False")
	check(call(debian, "pkg.mod_repo", line, "key_text", "\x98\x01a", "refresh", false), "'line': '"+line+"'")
	if keys, _ := filepath.Glob(h.Path("apt/trusted.gpg.d/*.gpg")); len(keys) != 1 {
		t.Errorf("a new key for an unchanged source left the keyrings %v", keys)
	}
}
