package report

import (
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// selecting is the arguments that choose which states run. Others, such as pillar, may hold secrets.
var selecting = []string{"ref", "mods", "id_", "topfn", "fun", "whitelist", "exclude", "saltenv", "pillarenv"}

// Selects reports whether an argument is one of those.
func Selects(name string) bool { return slices.Contains(selecting, name) }

// Selection returns the arguments of a call that choose its states, such as "mods=web,db saltenv=dev".
func Selection(function string, args arg.List) string {
	f := module.Lookup(function)
	if f == nil || f.Reach != module.Fleet {
		return ""
	}
	var chosen []string
	positional := args.Positional
	for _, param := range arg.SpecOf(reflect.TypeOf(f.Defaults)).Params {
		value := args.Keywords.Get(param.Name)
		for _, alias := range param.Aliases {
			if args.Keywords.Has(alias) {
				value = args.Keywords.Get(alias)
			}
		}
		if !param.Keyword && !param.Extra && len(positional) > 0 {
			value, positional = positional[0], positional[1:]
		}
		if value == nil || !Selects(param.Name) {
			continue
		}
		var words arg.Words
		if words.Decode(value) != nil {
			words = arg.Words{data.Str(value)}
		}
		chosen = append(chosen, param.Name+"="+strings.Join(words, ","))
	}
	return strings.Join(chosen, " ")
}
