package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("iptables.append", Append{rules{rule: newRule(), action: "append"}}, state.Undoable)
	state.Register("iptables.insert", Insert{rules{rule: newRule(), action: "insert"}}, state.Undoable)
	state.Register("iptables.delete", Delete{rules{rule: newRule(), action: "delete"}}, state.Undoable)
}

// changesKey is the key under which Salt reports every change to the packet filter.
const changesKey = "locale"

// Append adds a rule to the end of a chain, unless the chain has it.
//
//manual:idle position
type Append struct{ rules }

// Insert puts a rule at a position in a chain, unless the chain has it.
type Insert struct{ rules }

// Delete removes a rule from a chain. Given only a position, it removes whatever is there, on every run.
type Delete struct{ rules }

type rule struct {
	Name string `arg:"name"` // A name for the state.
	Table
	Chain    string    `arg:"chain"`        // The chain.
	Position int       `arg:"position"`     // The rule's place, from 1; a negative one counts from the end.
	Save     saving    `arg:"save"`         // Also write the rules to the file that the host restores at boot, or to this one.
	Options  *data.Map `arg:"kwargs,extra"` // The rule: jump, protocol, dport, match, connstate, comment, and any other option of iptables by its name.
}

func newRule() rule { return rule{Table: filter} }

type rules struct {
	rule
	Rules []*data.Map `arg:"rules"` // Several rules, each with all its own arguments.

	action string
}

// built is a rule with its words.
type built struct {
	rule
	words []string
}

func (s rules) build() ([]built, error) {
	list := []built{{rule: s.rule}}
	if s.Rules != nil {
		list = make([]built, len(s.Rules))
	}
	for i := range list {
		r := &list[i]
		var err error
		if s.Rules != nil {
			r.rule = newRule()
			r.Name, r.Save = s.Name, s.Save
			_, err = arg.Bind(&r.rule, arg.List{Keywords: s.Rules[i], NullIsDefault: true})
		}
		if err == nil {
			r.words, err = buildRule(r.Options)
		}
		switch {
		case err != nil:
			return nil, err
		case s.action == "insert" && r.Position == 0:
			return nil, errors.New(`the argument "position" is required`)
		case len(r.words) == 0 && (s.action != "delete" || r.Position < 1):
			return nil, errors.New("the rule is empty")
		case s.action != "delete" && strings.ContainsAny(strings.Join(r.words, ""), "\r\n"):
			return nil, errors.New("a rule and its comment must be one line, or the saved rules cannot be restored")
		}
		if err := checkChain(r.Table, r.Chain); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func checkChain(table Table, chain string) error {
	if !slices.Contains([]string{"filter", "nat", "mangle", "raw", "security"}, table.Table) {
		return fmt.Errorf("the table must be filter, nat, mangle, raw or security, not %q", table.Table)
	}
	if chain == "" || strings.ContainsAny(chain, " \t") {
		return errors.New("the chain must be given, as one word")
	}
	return shell.CheckOperands("the chain", chain)
}

// Validate implements [state.Validator].
func (s rules) Validate() error {
	_, err := s.build()
	return err
}

// Plan implements [state.State].
func (s rules) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	list, err := s.build()
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	var changed []string
	var files []savedFile
	for _, r := range list {
		step, err := s.planRule(ctx, env, p, r)
		if err != nil {
			return state.Postpone(env, err)
		}
		if step != nil {
			changed = append(changed, r.Name)
			if step.Reports(changesKey, r.Name); s.Rules != nil {
				step.Reports(changesKey, changed)
			}
		}
		if file := (savedFile{r.Family, r.Save}); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if err := file.plan(ctx, env, p); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (s rules) planRule(ctx context.Context, env *module.Env, p *state.Plan, r built) (*state.Step, error) {
	chain, err := r.Table.Chain(ctx, r.Chain)
	if err != nil {
		return nil, err
	}
	if len(r.words) == 0 {
		if r.Position > len(chain.Rules) {
			return nil, nil
		}
		return p.Add("delete "+chain.Rules[r.Position-1], func(ctx context.Context) error {
			_, err := r.Run(ctx, "--delete", r.Chain, strconv.Itoa(r.Position))
			return err
		}).Always(), nil
	}
	// Asked even of a chain that is missing, since iptables then also checks the rule's words.
	there, err := r.Has(ctx, r.Chain, r.words)
	wanted := s.action != "delete"
	switch {
	case err != nil:
		return nil, err
	case wanted && !chain.Exists && !env.EarlierPending:
		return nil, fmt.Errorf("the table %s has no chain %s", r.Table.Table, r.Chain)
	case (there && !flushedEarlier(ctx, env, r.rule)) == wanted:
		return nil, nil
	}
	quoted := slices.Clone(r.words)
	for i := range quoted {
		quoted[i] = shlex.Quote(quoted[i])
	}
	return p.Add(s.action+" "+r.Chain+" "+strings.Join(quoted, " "), func(ctx context.Context) error {
		// A list may name a rule twice, and a chain may hold it twice.
		for range len(chain.Rules) + 1 {
			there, err := r.Has(ctx, r.Chain, r.words)
			if err != nil || there == wanted {
				return err
			}
			if s.action == "insert" {
				return r.Insert(ctx, r.Chain, r.Position, r.words)
			}
			if _, err := r.Run(ctx, "--"+s.action, r.Chain, r.words...); err != nil || wanted {
				return err
			}
		}
		return errors.New("the rule is still there after it was deleted: another program may be adding it again")
	}), nil
}

// flushedEarlier reports whether, in a dry run, an earlier state would have emptied the rule's chain.
func flushedEarlier(ctx context.Context, env *module.Env, r rule) bool {
	return env.Test && slices.ContainsFunc(state.RunningIn(ctx).Pending, func(earlier state.Chunk) bool {
		is := func(key, fallback, want string) bool { return cmp.Or(earlier.Low.Text(key), fallback) == want }
		return earlier.Function() == "iptables.flush" && is("table", "filter", r.Table.Table) && is("family", "ipv4", string(r.Family)) && is("chain", r.Chain, r.Chain)
	})
}
