package manual_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/test/testkit"
)

// settingsPage joins what the source says of each key with its meaning in settings.yaml.
// It fails for a key that only one of the two knows.
func settingsPage(t *testing.T) string {
	text, err := os.ReadFile("settings.yaml")
	testkit.Check(t, err)
	loaded, err := yamlio.Load("settings.yaml", string(text), yamlio.Salt)
	testkit.Check(t, err)
	described := loaded.(*data.Map)
	unset, err := config.Load(t.TempDir(), false)
	testkit.Check(t, err)
	found := findKeys(t)

	var body strings.Builder
	var index []string
	for title, value := range described.Map("sections").All() {
		section, keys, columns := value.(*data.Map), found.settings, "Key"
		if data.Truth(section.Get("roster")) {
			keys, columns = found.rosterFields, "Field"
		}
		index = append(index, fmt.Sprintf("[%s](#%s)", title, strings.ReplaceAll(strings.ToLower(data.Str(title)), " ", "-")))
		fmt.Fprintf(&body, "\n## %s\n\n%s\n", title, strings.TrimSpace(section.Text("about")))
		if section.Map("keys").Len() > 0 {
			fmt.Fprintf(&body, "\n| %s | Default | Meaning |\n|---|---|---|\n", columns)
		}
		for key, entry := range section.Map("keys").All() {
			name, meaning, preset := data.Str(key), data.Str(entry), ""
			if both, ok := entry.(*data.Map); ok {
				meaning, preset = both.Text("means"), both.Text("default")
			}
			if !strings.HasSuffix(meaning, ".") {
				t.Errorf("the meaning of %s is no whole sentence; between braces, one with a comma needs quotes", name)
			}
			if columns == "Key" {
				preset = cmp.Or(preset, showPreset(unset.Opts.Get(name)))
				if flag := found.flags[name]; flag != "" {
					meaning += " The flag is `" + flag + "`."
				}
			}
			claim(t, keys, name)
			fmt.Fprintln(&body, "| `"+name+"` |", strings.ReplaceAll(preset, "|", `\|`), "|", strings.ReplaceAll(meaning, "|", `\|`), "|")
		}
		if names := strings.Fields(section.Text("names")); len(names) > 0 {
			for _, name := range names {
				claim(t, keys, name)
			}
			fmt.Fprintf(&body, "\n`%s`\n", strings.Join(names, "`, `"))
		}
	}
	for _, name := range strings.Fields(described.Text("not settings")) {
		delete(found.settings, name)
	}
	for _, keys := range []map[string]string{found.settings, found.rosterFields} {
		for _, name := range slices.Sorted(maps.Keys(keys)) {
			t.Errorf("%s reads %s, which settings.yaml does not describe", keys[name], name)
		}
	}
	return described.Text("introduction") + "\n" + strings.Join(index, " · ") + "\n" + body.String()
}

// claim takes a key out of those that are still to be described.
func claim(t *testing.T, left map[string]string, name string) {
	if left[name] == "" {
		t.Errorf("settings.yaml describes %s twice, or nothing reads it", name)
	}
	delete(left, name)
}

func showPreset(value data.Value) string {
	if value != false && !data.Truth(value) {
		return ""
	}
	return "`" + strings.ReplaceAll(data.Str(value), "'", "") + "`"
}
