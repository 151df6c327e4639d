package arg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

type owner struct {
	User string   `arg:"user|runas"`
	_    struct{} `unsupported:"selinux" inert:"win_owner"`
}

type sample struct {
	Name  string    `arg:"name,required"`
	Count int       `arg:"count"`
	Tags  []string  `arg:"tags"`
	Mode  Mode      `arg:"mode,keyword"`
	Force Opt[bool] `arg:"force,keyword"`
	owner
}

func TestBind(t *testing.T) {
	for _, c := range []struct {
		args List
		want string
	}{
		{Of(80, "3", "one"), "{80 3 [one] 0000 {false false} { {}}}"},
		{List{Keywords: data.NewMap("name", "a", "count", nil, "mode", 644, "force", false, "runas", "b", "win_owner", "c", "selinux", nil)},
			"{a 7 [] 0644 {false true} {b {}}}"},
		{Of(nil), `"name" is required`},
		{Of("a", 1.5), `"count" must be a whole number`},
		{Of("a", 1, data.NewList("x", data.NewMap())), "bad item 2, which must be text, not a map"},
		{Of("a", 1, "t", "u", "surplus"), "takes at most 4"},
		{List{Positional: []data.Value{"a"}, Keywords: data.NewMap("name", "b")}, "given twice"},
		{List{Keywords: data.NewMap("name", "a", "mode", "0999")}, "octal mode"},
		{List{Keywords: data.NewMap("name", "a", "selinux", "x")}, `does not support the argument "selinux"`},
		{List{Keywords: data.NewMap("name", "a", "froce", true)}, `did you mean "force"`},
	} {
		bound := sample{Count: 7}
		got := ""
		if _, err := Bind(&bound, c.args); err != nil {
			got = err.Error()
		} else {
			got = fmt.Sprint(bound)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v gives %s, not %s", c.args, got, c.want)
		}
	}
}

func TestASwallowedArgumentWarnsUnlessItIsASlip(t *testing.T) {
	var lenient struct {
		MakeDirs bool     `arg:"makedirs"`
		_        struct{} `unknown:"warn"`
	}
	warnings, err := Bind(&lenient, List{Keywords: data.NewMap("parents", true)})
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], `"parents"`) {
		t.Errorf("got %v, %v", warnings, err)
	}
	if _, err = Bind(&lenient, List{Keywords: data.NewMap("make_dirs", true)}); err == nil || !strings.Contains(err.Error(), `"makedirs"`) {
		t.Errorf("a slip gives %v", err)
	}
}
