package firewalld

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// object is a zone or a service in the permanent configuration, with the plan for it.
type object struct {
	*state.Plan
	kind, name string
	exists     bool
	env        *module.Env
}

func open(ctx context.Context, env *module.Env, kind, name string) (object, error) {
	printed, err := run(ctx, "--permanent", "--get-"+kind+"s")
	all := strings.Fields(printed)
	o := object{new(state.Plan), kind, name, slices.Contains(all, name), env}
	if !o.exists {
		o.add("create the "+kind+" "+name, "--permanent", "--new-"+kind+"="+name).Reports(name, change(all, name))
	}
	return o, err
}

func change(before, after any) *data.Map { return data.NewMap("old", before, "new", after) }

func (o object) add(summary string, args ...string) *state.Step {
	return o.Add(summary, func(ctx context.Context) error {
		if err := beforeChange(ctx, o.env); err != nil {
			return err
		}
		if args[0] == "--permanent" {
			if _, err := o.env.CacheDir(markDir); err != nil {
				return err
			}
			if err := os.WriteFile(reloadMark(o.env), nil, 0o600); err != nil {
				return err
			}
		}
		_, err := run(ctx, args...)
		return err
	})
}

func (o object) args(option string) []string {
	return []string{"--permanent", "--" + o.kind + "=" + o.name, option}
}

// sameItem ignores the quotes that firewalld gives a rich rule, and the order of its clauses.
func sameItem(a string) func(string) bool {
	return func(b string) bool { return slices.Equal(clauses(a), clauses(b)) }
}

// clauses returns each word of an item behind the keyword that it belongs to.
func clauses(item string) (words []string) {
	keyword := ""
	for _, word := range strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(item)) {
		if strings.EqualFold(word, "not") {
			word = "not"
		} else if !strings.Contains(word, "=") && word != "limit" {
			keyword = word
		}
		words = append(words, keyword+" "+word)
	}
	slices.Sort(words)
	return words
}

func (o object) list(ctx context.Context, item string) ([]string, error) {
	if !o.exists {
		return []string{}, nil
	}
	option := "--list-" + item + "s"
	if o.kind == "service" {
		option = "--get-" + item + "s"
	}
	printed, err := run(ctx, o.args(option)...)
	return strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' || r == ' ' && item != "rich-rule" }), err
}

// keep plans one list of the object, which Salt reports under key.
func (o object) keep(ctx context.Context, key, item string, want []string, prune bool) error {
	if len(want) == 0 && !prune {
		return nil
	}
	have, err := o.list(ctx, item)
	if err != nil {
		return err
	}
	stale, missing := unmatched(have, want), unmatched(want, have)
	if !prune {
		stale = nil
	}
	// firewalld respells rich rules and addresses, and drops a port that a range covers, so it is asked about the rest.
	var unknown []string
	for _, wanted := range missing {
		there := false
		if len(have) > 0 && (item == "rich-rule" || item == "port" || item == "source" && !strings.HasPrefix(wanted, "ipset:")) {
			if there, err = ask(ctx, o.args("--query-"+item+"="+wanted)...); err != nil {
				return err
			}
		}
		if !there {
			unknown = append(unknown, wanted)
		}
	}
	if respelt := len(missing) - len(unknown); len(stale) == 0 || item != "port" && len(stale) == respelt {
		stale, missing = nil, unknown
	}
	// Removing comes first, so that what firewalld spells in another way is put back.
	for _, old := range stale {
		o.add("remove the "+item+" "+old, o.args("--remove-"+item+"="+old)...).Reports(key, change(have, want))
	}
	for _, wanted := range missing {
		o.add("add the "+item+" "+wanted, o.args("--add-"+item+"="+wanted)...).Reports(key, change(have, want))
	}
	return nil
}

// unmatched returns the items that are not among the others, each once.
func unmatched(items, others []string) (left []string) {
	for _, item := range items {
		if !slices.ContainsFunc(others, sameItem(item)) && !slices.ContainsFunc(left, sameItem(item)) {
			left = append(left, item)
		}
	}
	return left
}

func (o object) masquerade(ctx context.Context, want arg.Opt[bool]) (err error) {
	have := false
	if want.Set && o.exists {
		have, err = ask(ctx, o.args("--query-masquerade")...)
	}
	if verb := map[bool]string{true: "add", false: "remove"}[want.Value]; want.Set && have != want.Value {
		o.add(verb+" masquerading", o.args("--"+verb+"-masquerade")...).Reports("masquerade", change(have, want.Value))
	}
	return err
}

const markDir = "firewalld"

// reloadMark returns an empty file that exists from a change of the permanent configuration until the reload
// that puts it in force. Without it, the run after a failure in between would find nothing to do.
func reloadMark(env *module.Env) string { return env.CachePath(markDir, "reload-owed") }

// reload plans a reload after any change, of this run or of one that failed.
func (o object) reload() error {
	mark, err := hostfs.Stat(reloadMark(o.env), false)
	if o.Empty() && mark == nil {
		return err
	}
	alone := o.Empty()
	step := o.Add("reload firewalld", func(ctx context.Context) error {
		_, err := reload(ctx, o.env, struct{}{})
		return err
	})
	if alone {
		step.Reports("reloaded", true)
	}
	return nil
}
