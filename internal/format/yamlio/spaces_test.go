package yamlio

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestFalseSpacesInTheLayoutAreNamed(t *testing.T) {
	for text, line := range map[string]string{
		"salt-ssh:\n~~config_dir: .\n": "f:2:",
		"a:\n  b:\n  ~~c: 1\n":         "f:3:",
		"a:\n ~b: 1\n":                 "f:2:",
		"a:\n  host:~x\n":              "f:2:",
		"a:\n  host:~x\n  port: 1\n":   "f:2:",
		"a:\n  -~x\n  -~y\n":           "f:2:",
		"a:\n  - x\n  -~y\n":           "f:3:",
		"a:\n  - name:~x\n":            "f:2:",
		"a: {b: 1,~c: 2}\n":            "f:1:",
		"a: [b,~c]\n":                  "f:1:",
		"a:~1\n":                       "f:1:",
		"a: 1\n~\nb: 2\n":              "f:2:",
	} {
		for space, name := range map[string]string{"\u00a0": "no-break space", "\u3000": "U+3000", "\u200b": "U+200B"} {
			_, err := Load("f", strings.ReplaceAll(text, "~", space), Salt)
			if err == nil || !strings.Contains(err.Error(), line) || !strings.Contains(err.Error(), name) {
				t.Errorf("%q with %s: got %v, want an error at %s", text, name, err, line)
			}
		}
	}
}

func TestFalseSpacesInTextAreKept(t *testing.T) {
	for text, want := range map[string]string{
		"a: Prix:~5~EUR":   "Prix:~5~EUR",
		"a: ~x":            "~x",
		"a:\n  '~x'":       "~x",
		"a: |-\n  ~~b:~c":  "~~b:~c",
		"a: x #~a comment": "x",
	} {
		value, err := Load("f", strings.ReplaceAll(text, "~", "\u00a0"), Salt)
		if m, _ := value.(*data.Map); err != nil || m.Text("a") != strings.ReplaceAll(want, "~", "\u00a0") {
			t.Errorf("%q: got %v, %v", text, value, err)
		}
	}
}
