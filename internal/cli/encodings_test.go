package cli

import (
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
