package locale

import (
	"fmt"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestNames(t *testing.T) {
	for other, want := range map[string]bool{
		"de_DE.utf8@euro": true, "de_DE.UTF-8@euro UTF-8": true, "de_DE.utf8": false, "de_DE@euro": false, "de_AT.utf8@euro": false,
	} {
		if Name("de_DE.UTF-8@euro").same(other) != want {
			t.Errorf("same(%q) is not %t", other, want)
		}
	}
	for _, bad := range []data.Value{"", "-x", "en_US\nA=1", "$(id)", "../x", int64(1)} {
		if new(Name).Decode(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	if _, err := Name("en_US.UTF-8 UTF-8").PlanDefault(module.NewEnv(data.Target{})); err == nil {
		t.Error("a name with a character map can be the default")
	}
}

func TestSettingsFile(t *testing.T) {
	for before, want := range map[string]string{
		"":                              "LANG=new\n",
		"#LANG=old\nLANGUAGE=x":         "#LANG=old\nLANGUAGE=x\nLANG=new\n",
		"LANG='a'\nLC_TIME=C\nLANG=b\n": "LANG=new\nLC_TIME=C\nLANG=new\n",
	} {
		if got := withValue(before, "LANG", "new"); got != want || valueOf(got, "LANG") != "new" {
			t.Errorf("%q becomes %q, want %q", before, got, want)
		}
	}
	if got := fmt.Sprint(localectlSettings("# x\nLANG=\"a\"\nLC_ALL=b\nLC_TIME='c'\nTZ=d\n")); got != "[LANG=a LC_TIME=c]" {
		t.Errorf("localectl is given %s", got)
	}
}

func TestWithTheRealLocaleGen(t *testing.T) {
	testkit.NeedProgram(t, "locale-gen")
	if !testkit.Isolate(t, "/etc", "/usr/lib/locale/", "/run/") {
		return
	}
	testkit.Write(t, "/etc/locale.gen", "# de_DE ISO-8859-1\n", 0o644)
	testkit.Write(t, "/etc/default/locale", "LC_TIME=C\n", 0o644)
	h := statetest.New(t)
	h.Env.Grains.Set("os_family", "Debian")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "locale.list_avail", Want: "['C', 'POSIX']"},
		{Function: "locale.avail", Args: arg.Of("de_DE"), Want: "False"},
		{Function: "locale.gen_locale", Args: arg.Of("de_DE"), Want: "True"},
		{Function: "locale.avail", Args: arg.Of("de_DE"), Want: "True"},
		{Function: "locale.set_locale", Args: arg.Of("de_DE"), Want: "True"},
		{Function: "locale.get_locale", Want: "de_DE"},
	})
	h.Converge("locale.present", "name", "da_DK")
	h.Converge("locale.system", "name", "da_DK")
	testkit.WantOutput(t, "cat /etc/locale.gen /etc/default/locale", "de_DE ISO-8859-1\nda_DK ISO-8859-1\nLC_TIME=C\nLANG=\"da_DK\"")
}
