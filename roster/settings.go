package roster

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

// settingFields are the roster fields that have a default in the config, under "ssh_" and their name.
var settingFields = []string{
	"user", "port", "passwd", "priv", "priv_passwd", "identities_only", "sudo", "sudo_user",
	"ssh_options", "remote_port_forwards", "keepalive", "keepalive_interval", "keepalive_count_max",
}

func newBuilder(s *site.Site) (*builder, error) {
	cfg := s.Config
	b := &builder{site: s, reported: map[string]bool{}}
	key := cfg.DefaultKeyFile()
	if _, err := os.Stat(key); err == nil {
		b.settings = append(b.settings, field{name: "priv", value: key})
	}
	for _, name := range settingFields {
		if f := setting(cfg, "ssh_"+strings.TrimPrefix(name, "ssh_")); f.value != nil && f.value != "" {
			f.name = name
			b.settings = append(b.settings, f)
		}
	}

	defaults := setting(cfg, "roster_defaults")
	if m, ok := defaults.value.(*data.Map); ok {
		b.defaults = fieldsOf(m, defaults.at.locate)
		for i := range b.defaults {
			b.defaults[i].setting = b.defaults[i].name + " in roster_defaults"
		}
	} else {
		read(b, "roster_defaults", asMap)
	}
	b.timeout = cmp.Or(read(b, "ssh_timeout", asSeconds), 60) + read(b, "timeout", asSeconds)
	b.grains, b.minionOpts = read(b, "ssh_grains", asMap), read(b, "ssh_minion_opts", asMap)
	b.checkKeys(placeAt(cfg.Pos("ssh_minion_opts")), b.minionOpts)
	for _, key := range b.minionOpts.Keys() {
		if name := data.Str(key); concernsController(name) {
			s.Log.Warn(name + " has no effect in ssh_minion_opts, since pillar and files come from the controller")
			b.minionOpts.Delete(key)
		}
	}
	return b, b.err()
}

func concernsController(name string) bool {
	first, _, compound := strings.Cut(name, "_")
	return compound && strings.HasSuffix(first, "fs") || name == "fileserver_backend" || strings.Contains(name, "pillar") && name != "ssh_merge_pillar"
}

func read[T any](b *builder, key string, convert func(data.Value) (T, error)) T {
	f := field{value: b.site.Config.Opts.Get(key), at: placeAt(b.site.Config.Pos(key)), setting: key}
	value, err := convert(f.value)
	b.check("", f, err)
	return value
}

// setting returns a config value, spelled as in its file where that can be told:
// the config holds the password 0123 as the number 123.
func setting(cfg *config.Config, key string) field {
	pos := cfg.Pos(key)
	f := field{value: cfg.Opts.Get(key), at: placeAt(pos), setting: key}
	if _, isText := f.value.(string); isText || f.value == nil || pos.File == "" {
		return f
	}
	document, _ := loadYAML(pos.File) // without it, a value that needs its spelling is refused
	top, _ := document.(*data.Map)
	sections := []*data.Map{top}
	for _, name := range top.Keys() {
		sections = append(sections, top.Map(name)) // a Saltfile's
	}
	if i := slices.IndexFunc(sections, func(m *data.Map) bool { return data.Equal(yamlio.Typed(m.Get(key)), f.value) }); i >= 0 {
		f.value = sections[i].Get(key)
	}
	return f
}
