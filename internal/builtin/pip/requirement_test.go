package pip

import "testing"

func TestVersionOrder(t *testing.T) {
	ascending := []string{"0.9", "1.0.dev1", "1.0a1.dev2", "1.0a1", "1.0b2", "1.0rc1", "1", "1.0.post1.dev1", "1.0-1", "1.0.1", "1.10", "1!0.1"}
	for i := 1; i < len(ascending); i++ {
		lower, _ := parseVersion(ascending[i-1])
		if higher, ok := parseVersion(ascending[i]); !ok || lower.compare(higher) >= 0 {
			t.Errorf("%s is not below %s", ascending[i-1], ascending[i])
		}
	}
}

func TestRequirements(t *testing.T) {
	installed := Packages{"my-lib": {Version: "1.4.2+local"}}
	for text, want := range map[string]bool{
		"My_Lib": true, "my.lib[extra] >= 1.4, < 2": true, "my-lib==1.4.*": true, "my-lib~=1.2": true, "my-lib==1.4.2.0": true,
		"/w/my_lib-1.4.2-py3-none-any.whl": true, "git+https://example.test/x.git@v1#egg=my-lib": true, "my-lib @ https://example.test/x.zip": true,
		"my-lib~=1.2.0": false, "my-lib!=1.*": false, "my-lib>1.4.2": false, "my-lib==1.4": false, "my": false, "/src/my-lib": false,
	} {
		if r, err := parseRequirement(text); err != nil || r.MetBy(installed) != want {
			t.Errorf("%s: met should be %t (%v)", text, want, err)
		}
	}
	if r, _ := parseRequirement("My_Lib.x>=1"); r.Label() != "My-Lib.x" {
		t.Errorf("the label is %q", r.Label())
	}
	for _, text := range []string{"", "--pre", "lib=1.0", "lib 1.0", "lib>=one"} {
		if _, err := parseRequirement(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
