package output

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

func TestATableOfAnyResults(t *testing.T) {
	states := data.NewMap(
		outcome.Key("file", "motd", "/etc/motd", "managed"), data.NewMap("result", true, "comment", "Fine", "__run_num__", 0),
		outcome.Key("cmd", "build", "make", "run"), data.NewMap("result", false, "comment", "No\nrule", "__run_num__", 1, outcome.SourceKey, "a.sls:3"))
	for want, results := range map[string][]result{
		"HOST   VALUE  ERROR\ngone          refused\nweb2   True\nweb10  a\nweb10  b\n": {
			{"web10", data.NewList("a", "b"), false}, {"web2", true, false}, {"gone", data.NewList("refused"), true}},
		"HOST  status  os\na     failed  Debian\nb             数据\n": {
			{"a", data.NewMap("status", "failed", "os", "Debian"), false}, {"b", data.NewMap("os", "数据"), false}},
		"HOST  KEY       VALUE\na     app:port  80\na     none      {}\n": {
			{"a", data.NewMap("none", new(data.Map), "app", data.NewMap("port", 80)), false}},
		"HOST  STATE             FUNCTION      RESULT  COMMENT\n" +
			"a     motd              file.managed  clean   Fine\n" +
			"a     build at a.sls:3  cmd.run       failed  No\n" +
			"a                                             rule\n": {{"a", states, true}},
	} {
		if diff := cmp.Diff(want, printed(t, Options{Format: "table"}, results...)); diff != "" {
			t.Error(diff)
		}
	}
}
