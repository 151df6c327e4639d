package cli

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestEveryFileMayBeSavedWithAByteOrderMark(t *testing.T) {
	files := map[string]string{
		"minion.d/inventory.conf": "ext_inventory: [yaml: hosts.json]",
		"hosts.json":              `{"groups": {"web": ["web1"]}}`,
		"pillar/top.sls":          "base: {'N@web': [site]}",
		"pillar/site.sls":         "#!yaml\ncity: Zürich",
		"salt/top.sls":            "base: {'{{ grains.id }}': [app]}",
		"salt/ports.json":         `{"http": 80}`,
		"salt/part.jinja":         "{{ pillar.city }}",
		"salt/app.sls":            "{% import_json 'ports.json' as ports %}\n'{% include 'part.jinja' %}:{{ ports.http }}': test.nop",
	}
	for name, encoder := range map[string]func(string) (string, error){
		"UTF-8":    unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, nil)
			for path, text := range files {
				f.write(path, testkit.Must(encoder(strings.ReplaceAll(text, "\n", "\r\n"))))
			}
			wantParts(t, f.results(exitOK, "--local", "--id", "web1", "state.show_lowstate")["local"], `"name": "Zürich:80"`)
		})
	}
}

func TestAddingToAFileInUTF16SpoilsNothing(t *testing.T) {
	t.Parallel()
	wide := func(text string) string {
		return testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	}
	f := newFleet(t, map[string]string{"roster": wide("a: {user: root}\r\n"), "known_hosts": wide("# none yet\r\n")})
	_, stderr := f.run(exitOK, "-i", "--update-roster", "--port", fmt.Sprint(f.server.Port), "-r", "root@localhost", "true")
	wantParts(t, stderr, "known_hosts is in UTF-16")
	if f.read("known_hosts") != wide("# none yet\r\n") {
		t.Error("known_hosts was written to")
	}
	if hosts := f.results(exitOK, "*", "inventory.show"); len(hosts) != 2 {
		t.Errorf("the roster has %v", hosts)
	}
}

func TestASaltclassFileThatNeedsGrainsKeepsItsRoster(t *testing.T) {
	t.Parallel()
	const node = "pillars:\n  roster:\n    host: 127.0.0.9\n  os: {{ __grains__.kernel.lower() }}\n"
	f := newFleet(t, map[string]string{"config": "ext_inventory: [saltclass: {path: @DIR@/sc}]", "roster": ""})
	for _, end := range []string{"\r\n", "\r"} {
		f.write("sc/nodes/a.yml", "\uFEFF"+strings.ReplaceAll(node, "\n", end))
		wantParts(t, f.results(exitOK, "a", "inventory.show")["a"], `"host": "127.0.0.9"`)
	}
	f.write("sc/nodes/a.yml", strings.ReplaceAll(node, "  ", "\t"))
	wantParts(t, f.results(exitFailed, "a", "inventory.show")["a"], "a.yml:2: this line must be indented with plain spaces")
}
