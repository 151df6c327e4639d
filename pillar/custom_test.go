package pillar

import (
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestCustomModule(t *testing.T) {
	testkit.NeedProgram(t, "python3")
	const tree = "ext_pillar: [own: {}]" + topA + "-- pillar/a.sls --\n{kept: 1, old: {x: 1, y: 2}, gone: 3}\n-- salt/_pillar/own.py --\n"
	runAll(t, []compileTest{
		{"edits in place are kept", tree + `def ext_pillar(minion_id, pillar):
    pillar["moved"] = pillar["old"].pop("x")
    del pillar["gone"]
    return {"new": 4}
`, "{'kept': 1, 'old': {'y': 2}, 'moved': 1, 'new': 4}"},
		{"salt.loader and salt.modules", tree + `import salt.loader
import salt.modules.cmdmod
from salt.modules import file

def ext_pillar(minion_id, pillar):
    pillar.clear()
    match = salt.loader.matchers(dict(__opts__, id="db1"))["compound_match.match"]
    return {
        "match": [match("db* and G@site:north"), match("web*")],
        "replaced": salt.loader.minion_mods(__opts__)["file.basename"]("/a/b"),
        "builtin": [file.basename("/a/b"), salt.modules.cmdmod._run_quiet("echo c"), hasattr(file, "nothing")],
    }
-- salt/_modules/file.py --
import salt.modules.file

def basename(path):
    return salt.modules.file.basename(path).upper()
`, "{'match': [True, False], 'replaced': 'B', 'builtin': ['b', 'c', False]}"},
		{"matchers refuse made-up grains", tree + `import salt.loader
def ext_pillar(minion_id, pillar):
    salt.loader.matchers({"grains": {"site": "south"}})
`, "error: own.py:3: LoaderError: xssh's matchers take no grains but __grains__"},
	})
}
