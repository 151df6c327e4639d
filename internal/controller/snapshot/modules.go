package snapshot

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
)

// anyFamily stands for all of the tree's modules.
const anyFamily = "*"

// modules is some of the Python that a host is sent, and what that can read.
type modules struct {
	reach
	sum string
}

var pythonWords = sync.OnceValue(func() (w struct{ computed, dry *regexp.Regexp }) {
	w.computed = regexp.MustCompile(`__(salt|states|utils)__([^\[]|\[[^'"]|\[[^]]*[%+{])|import_module|__import__`)
	w.dry = regexp.MustCompile(`__opts__\W+(get\W+)?test\b`)
	return w
})

// modulesOf returns the modules of some families, and in turn all whose names those hold.
func modulesOf(env *module.Env, shared *memo.Table, families []string) modules {
	type key string
	found, _ := memo.Get(shared, key(strings.Join(families, " ")), func() (m modules, _ error) {
		var left []plugin.Source
		if host, ok := env.Custom.(*plugin.Host); ok {
			_ = arg.Decode(&left, host.Shipment(!env.Opts.Has("__master_opts__"))) // it is made of them
		}
		text, all := strings.Join(families, " "), slices.Contains(families, anyFamily)
		for before := -1; before != len(left); {
			before = len(left)
			left = slices.DeleteFunc(left, func(source plugin.Source) bool {
				top, _, _ := strings.Cut(source.Name, "/")
				named := all || slices.ContainsFunc(append([]string{top, path.Base(source.Name)}, source.Families...), func(name string) bool { return strings.Contains(text, name) })
				if named {
					text += "\x00" + source.Name + "\x00" + source.Text
					all = all || pythonWords().computed.MatchString(source.Text)
				}
				return named
			})
		}
		// Nearly every state reads whether the run is dry.
		m.reach = reachOf(pythonWords().dry.ReplaceAllString(text, ""))
		m.data, m.sum = m.data || env.Borrows(), sumOf(text)
		return m, nil
	})
	return found
}
