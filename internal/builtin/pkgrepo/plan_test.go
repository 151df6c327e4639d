package pkgrepo

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// newHost returns a host of an os_family.
func newHost(t *testing.T, family string) *statetest.Host {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Env.Grains.Set("os_family", family)
	return h
}

// converge applies pkgrepo.managed, which must report a change and then have nothing to do.
func converge(h *statetest.Host, args ...any) state.Result {
	return h.Converge("pkgrepo.managed", append(args, "refresh_db", false)...)
}

const stanzas = "# top\n\nTypes: deb\nURIs: http://a/\nSuites: one two\nComponents: main extra\nSigned-By:\n KEY\n .\n MORE\n\n\nTypes:  deb\nURIs: http://b\nSuites: ./"

func TestAptSources(t *testing.T) {
	h := newHost(t, debian)
	h.Write("etc/apt/sources.list", "# note\n#deb http://c one main\ndeb   http://d one main")
	h.Write("etc/apt/sources.list.d/os.sources", stanzas)
	stale := h.Write("etc/apt/sources.list.d/e.list", "deb http://e old main\n")
	h.Unchanged("pkgrepo.managed", "name", "deb http://a two extra")
	h.Unchanged("pkgrepo.managed", "name", "deb http://d/ one main", "file", h.Path("etc/apt/sources.list.d/d.list"))
	h.Want("etc/apt/sources.list.d/os.sources", stanzas)

	converge(h, "name", "deb http://c one main", "comps", "main,more")
	converge(h, "name", "deb http://f one main", "architectures", "arm64")
	h.Want("etc/apt/sources.list", "# note\ndeb http://c one main more\ndeb   http://d one main\ndeb [arch=arm64] http://f one main\n")

	key := "-----BEGIN PGP PUBLIC KEY BLOCK-----\nVersion: 1\n\nmAFh\n=abcd\n-----END PGP PUBLIC KEY BLOCK-----\n"
	line := "deb [signed-by=" + h.Path("keys/e.gpg") + "] http://e new main"
	converge(h, "name", line, "file", stale, "clean_file", true, "key_text", key)
	h.Want("etc/apt/sources.list.d/e.list", line+"\n")
	h.Want("keys/e.gpg", "\x98\x01a")

	converge(h, "name", "deb http://a/ two main", "disabled", true)
	common := "Components: main extra\nSigned-By:\n KEY\n .\n MORE\n"
	h.Want("etc/apt/sources.list.d/os.sources", "# top\n\nTypes: deb\nURIs: http://a/\nSuites: one\n"+common+
		"\nTypes: deb\nURIs: http://a/\nSuites: two\n"+common+"Enabled: no\n\nTypes:  deb\nURIs: http://b\nSuites: ./\n")
}

func TestRepoFiles(t *testing.T) {
	h := newHost(t, redHat)
	h.Write("etc/zypp/repos.d/", "")
	base := "# top\n[base]\nname = base\nmirrorlist = http://m\ngpgcheck = yes\n\n"
	path := h.Write("etc/yum.repos.d/os.repo", base+"[other]\nbaseurl=http://o")
	h.Unchanged("pkgrepo.managed", "name", "base", "mirrorlist", "http://m", "gpgcheck", true)
	h.Want("etc/yum.repos.d/os.repo", base+"[other]\nbaseurl=http://o")

	converge(h, "name", "base", "baseurl", "http://b", "enabled", false)
	h.Want("etc/yum.repos.d/os.repo", "# top\n[base]\nname = base\ngpgcheck = yes\nbaseurl=http://b\nenabled=0\n\n[other]\nbaseurl=http://o")
	converge(h, "name", "new", "humanname", "New", "baseurl", "http://n", "gpgkey", []string{"a", "b"}, "comments", []string{"ours"})
	h.Want("etc/yum.repos.d/new.repo", "[new]\nbaseurl=http://n\ngpgkey=a\n b\nname=New\nenabled=1\n# ours\n\n")
	h.Env.Grains.Set("os_family", suse)
	converge(h, "name", "suse", "url", "http://s", "refresh", true)
	h.Want("etc/zypp/repos.d/suse.repo", "[suse]\nautorefresh=1\nbaseurl=http://s\nname=suse\nenabled=1\n\n")

	repo, err := findRepo(h.Path("etc/yum.repos.d"), "base")
	if got := repo.Removal(); err != nil || got.Path != path || got.After != "# top\n[other]\nbaseurl=http://o" {
		t.Errorf("removing leaves %q: %v", got.After, err)
	}
}

func TestAbsentTakesOnlyTheNamedComponents(t *testing.T) {
	h := newHost(t, debian)
	h.Write("etc/apt/sources.list", "deb http://a one main extra\ndeb [arch=i386] http://a one main\ndeb-src http://a one main\n")
	p, err := removal{repository: repository{Name: "deb http://a/ one main"}}.planApt(h.Env, h.Path("etc/apt"))
	if err != nil {
		t.Fatal(err)
	}
	want := "--- \n+++ \n@@ -1,3 +1,3 @@\n-deb http://a one main extra\n+deb http://a one extra\n deb [arch=i386] http://a one main\n deb-src http://a one main\n"
	if diff := cmp.Diff(want, p.Predict().Changes.Text("diff")); diff != "" {
		t.Error(diff)
	}
}

func TestDisablesEveryCopy(t *testing.T) {
	h := newHost(t, debian)
	h.Write("etc/apt/sources.list", "# deb http://a one main\ndeb http://a one main\n")
	h.Write("etc/apt/sources.list.d/a.list", "deb http://a/ one main\ndeb http://a two main\n")
	converge(h, "name", "deb http://a one main", "disabled", true)
	h.Want("etc/apt/sources.list", "# deb http://a one main\n# deb http://a one main\n")
	h.Want("etc/apt/sources.list.d/a.list", "# deb http://a/ one main\ndeb http://a two main\n")
}

func TestFunctionsChangeOnlyWhatIsGiven(t *testing.T) {
	h := newHost(t, debian)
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
	h.Write("etc/yum.repos.d/os.repo", "[a]\nname=Ours\nbaseurl=http://a\nenabled=no\nproxy=x\n")
	check(call(redHat, "pkg.mod_repo", "a", "gpgcheck", true, "proxy", ""),
		"{'/etc/yum.repos.d/os.repo': {'a': {'name': 'Ours', 'baseurl': 'http://a', 'enabled': 'no', 'gpgcheck': '1'}}}")
	check(call(redHat, "pkg.mod_repo", "a", "enabled", 1, "name", "New"), "'name': 'New', 'baseurl': 'http://a', 'enabled': '1'")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "pkg.get_repo", Args: arg.List{Positional: []data.Value{"b"}}, Want: "{}"},
		{Function: "pkg.list_repos", Want: "{'a': {'name': 'New', 'baseurl': 'http://a', 'enabled': '1', 'gpgcheck': '1', 'file': '" + h.Path("etc/yum.repos.d/os.repo") + "'}}"},
	})
	check(call(redHat, "pkg.get_repo", "a"), "'baseurl': 'http://a'")
	check(call(redHat, "pkg.mod_repo", "b", "name", "B"), "needs a baseurl")
	check(call(redHat, "pkg.del_repo", "a"), "Removed")
	check(call(redHat, "pkg.del_repo", "a"), "there is no repository a")

	const line = "deb http://a one main"
	h.Write("etc/apt/sources.list", "# "+line+"\n")
	check(call(debian, "pkg.mod_repo", line, "architectures", "arm64", "refresh", false), "'line': '# deb [arch=arm64] http://a one main'")
	check(call(debian, "pkg.mod_repo", line, "disabled", false, "refresh", false), "'disabled': False")
	check(call(debian, "pkg.mod_repo", line, "key_text", "\x98\x01a", "refresh", false), "'line': '"+line+"'")
	if keys, _ := filepath.Glob(h.Path("etc/apt/trusted.gpg.d/*.gpg")); len(keys) != 1 {
		t.Errorf("a new key for an unchanged source left the keyrings %v", keys)
	}
}

func TestEveryEditIsReported(t *testing.T) {
	h := newHost(t, debian)
	list := h.Write("etc/apt/sources.list.d/a.list", "deb http://a old main\ndeb http://a new main\n")
	result := converge(h, "name", "deb http://a new main", "file", list, "clean_file", true)
	if !strings.Contains(result.Changes.Text("diff"), "-deb http://a old main") {
		t.Errorf("clean_file reported %s", data.Repr(result.Changes))
	}
	h = newHost(t, redHat)
	h.Write("etc/yum.repos.d/a.repo", "[a]\nname=a\nbaseurl=http://a\n")
	if result := converge(h, "name", "a", "comments", []string{"ours"}); !strings.Contains(result.Changes.Text("diff"), "+# ours") {
		t.Errorf("a new comment reported %s", data.Repr(result.Changes))
	}
}

func TestAbsentRemovesEveryCopy(t *testing.T) {
	h := newHost(t, redHat)
	h.Write("etc/yum.repos.d/a.repo", "[a]\nbaseurl=http://a\n")
	h.Write("etc/yum.repos.d/b.repo", "[a]\nbaseurl=http://a\n[b]\nbaseurl=http://b\n")
	h.Converge("pkgrepo.absent", "name", "a")
	h.Want("etc/yum.repos.d/b.repo", "[b]\nbaseurl=http://b\n")
}

func TestANewCoprProjectGetsItsSettings(t *testing.T) {
	h := newHost(t, redHat)
	const heading = "[copr:copr.fedorainfracloud.org:me:tool]\nbaseurl=http://a\n"
	dir := h.Write("etc/yum.repos.d/", "")
	testkit.StandIn(t, "dnf", "printf '"+heading+"' >"+dir+"/copr.repo")
	converge(h, "name", "x", "copr", "me/tool", "priority", 5)
	h.Want("etc/yum.repos.d/copr.repo", heading+"priority=5\n")
}

func TestKeysThatAptDoesNotRead(t *testing.T) {
	const line = "deb http://a one main"
	h := newHost(t, debian)
	h.Write("etc/apt/sources.list", "")
	h.Fails(`did you mean "disabled"`, "pkgrepo.managed", "name", line, "disable", true)
	h.Fails(`does not support the argument "env"`, "pkgrepo.managed", "name", line, "keyid", "ABCD1234", "keyserver", "127.0.0.1:1", "env", data.NewMap("A", "b"))
	h.Fails("aptkey: False", "pkgrepo.absent", "name", line, "keyid", "ABCD1234", "aptkey", false)
	for family, repo := range map[string]string{redHat: "a", debian: line} {
		_, err := newHost(t, family).Env.Call(t.Context(), "pkg.mod_repo", arg.List{Keywords: data.NewMap("repo", repo, "enable", false)})
		testkit.WantError(t, err, `did you mean "enabled"`)
	}
	h.Want("etc/apt/sources.list", "")
	for range 2 {
		got := h.Apply("pkgrepo.managed", "name", line, "refresh", false, "humanname", "A", "gpgcheck", 1)
		if got.Outcome != state.Succeeded || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], `"gpgcheck" has no effect`) {
			t.Errorf("got %+v", got)
		}
	}
	h.Want("etc/apt/sources.list", line+"\n")
}
