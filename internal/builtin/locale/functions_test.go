package locale

import (
	"fmt"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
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
