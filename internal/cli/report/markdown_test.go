package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/test/testkit"
)

func compared(text string) *Host {
	return &Host{Status: controller.Changed, Return: data.NewMap("added", []string{}, "removed", []string{}, "diff", text)}
}

func TestMarkdownShowsEachDifferenceOnceAndKeepsTextAsText(t *testing.T) {
	const port = "changed: conf\n-80\n+81\n"
	predicted := data.NewMap("file_|-motd_|-motd_|-managed", data.NewMap("result", nil, "changes", data.NewMap("diff", "--- \n+++ \n@@ -1 +1 @@\n-a\n+b\n")))
	run := &Run{Function: "state.apply", Target: "*", Test: true, Hosts: map[string]*Host{
		"web1": compared(port), "web2": compared(port), "idle": {Status: controller.NotTargeted},
		"<b>@all": compared("added: `[a](b)\n ```\n+\x1b\r# heading\n"),
		"db1":     {Status: controller.Changed, Return: predicted},
		"db2":     {Status: controller.Unreachable, Errors: []string{"refused\n````\n<img>"}},
	}}
	want := strings.ReplaceAll(`## 'state.apply' on '*' (dry run)

- **1 unreachable**: 'db2'
- **4 would change**: '<b>@all', 'db1', 'web1', 'web2'

### 1 host

'db2'

'failed'

'''''diff
 refused
 ''''
 <img>
'''''

### 2 hosts

'web1', 'web2'

'changed: conf'

'''diff
-80
+81
'''

### 1 host

'<b>@all'

'' added: '[a](b) ''

''''diff
 '''
+\x1b\x0d# heading
''''

### 1 host

'db1'

'would change: motd (file.managed)'

'''diff
@@ -1 +1 @@
-a
+b
'''
`, "'", "`")
	if got := string(testkit.Must(encodeMarkdown(run))); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, test := range []struct {
		hosts int
		line  string
		says  string
	}{
		{3, strings.Repeat("+é\n", 50_000), "were cut"},
		{3, "+" + strings.Repeat("é`", 100_000) + "\n", "were cut"},
		{3000, strings.Repeat("+é\n", 50), "more did not fit"},
	} {
		run := &Run{Function: "state.diff", Hosts: map[string]*Host{"zz": {Status: controller.Failed, Errors: []string{"it is broken"}}}}
		for n := range test.hosts {
			run.Hosts[fmt.Sprintf("%dh%d", n*7919, n)] = compared(fmt.Sprintf("changed: s%d\n", n) + test.line)
		}
		got := testkit.Must(encodeMarkdown(run))
		if len(got) > largestComment || !utf8.Valid(got) || bytes.Count(got, []byte("\n```"))%2 != 0 {
			t.Errorf("%d hosts: %d bytes, or cut within a character or a fence", test.hosts, len(got))
		}
		for _, part := range []string{test.says, "it is broken", "changed: s2`"} {
			if !bytes.Contains(got, []byte(part)) {
				t.Errorf("%d hosts: it lacks %q", test.hosts, part)
			}
		}
	}
}
