package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

const slotPrefix = "__slot__:"

// slot is __slot__:salt:function(args).path ~ suffix, a call made just before its state runs.
type slot struct {
	function     string
	args         arg.List
	path, suffix string
}

// visitSlots calls visit for each slot in the places where Salt looks: an
// argument, the items or values of one, and the values of a map in a list.
func visitSlots(args *data.Map, visit func(text string, replace func(data.Value))) {
	var inMap func(m *data.Map, descend bool)
	inMap = func(m *data.Map, descend bool) {
		for key, value := range m.All() {
			switch value := value.(type) {
			case string:
				if isSlot(value) {
					visit(value, func(filled data.Value) { m.Set(key, filled) })
				}
			case *data.Map:
				if descend {
					inMap(value, false)
				}
			case *data.List:
				for i := 0; descend && i < len(value.Items); i++ {
					if text, _ := value.Items[i].(string); isSlot(text) {
						visit(text, func(filled data.Value) { value.Items[i] = filled })
					} else if inner, ok := value.Items[i].(*data.Map); ok {
						inMap(inner, false)
					}
				}
			}
		}
	}
	inMap(args, true)
}

func slotsIn(args *data.Map) (slots []string) {
	visitSlots(args, func(text string, _ func(data.Value)) { slots = append(slots, text) })
	return slots
}

func (n *node) checkSlots(env *module.Env, slots []string) {
	for _, text := range slots {
		s, err := parseSlot(text)
		if n.fault(err); err == nil {
			n.checkCall(env, state.Call{Function: s.function, Args: s.args})
		}
	}
}

// fillSlots returns args with each slot replaced by its value.
func fillSlots(ctx context.Context, env *module.Env, args *data.Map) (*data.Map, error) {
	if slotsIn(args) == nil {
		return args, nil
	}
	args = data.Clone(args)
	var err error
	visitSlots(args, func(text string, replace func(data.Value)) {
		if err == nil {
			var value data.Value
			value, err = evaluateSlot(ctx, env, text)
			replace(value)
		}
	})
	return args, err
}

func evaluateSlot(ctx context.Context, env *module.Env, text string) (data.Value, error) {
	s, err := parseSlot(text)
	if err != nil {
		return nil, err
	}
	ctx, _ = module.TrackFailure(ctx) // a non-zero exit still gives a value
	value, err := env.Call(ctx, s.function, s.args)
	if err != nil {
		return nil, fmt.Errorf("cannot fill a slot: %w", err)
	}
	if s.path != "" {
		value, _ = nested.Get(value, s.path, ".")
	}
	if s.suffix == "" {
		return value, nil
	}
	front, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("cannot fill a slot: ~ appends to text, but %s gave %s", s.function, data.TypeName(value))
	}
	return front + s.suffix, nil
}

func parseSlot(text string) (slot, error) {
	bad := fmt.Errorf("the slot %q is not of the form __slot__:salt:module.function(arguments)", text)
	call, isSalt := strings.CutPrefix(text, slotPrefix+"salt:")
	function, rest, opened := strings.Cut(call, "(")
	if !isSalt || !opened {
		return slot{}, bad
	}
	s := slot{function: strings.TrimSpace(function)}
	var closed bool
	if s.args, rest, closed = parseSlotArguments(rest); !closed {
		return slot{}, bad
	}
	path, suffix, _ := strings.Cut(rest, "~")
	_, s.path, _ = strings.Cut(strings.TrimSpace(path), ".")
	s.suffix = strings.TrimSpace(suffix)
	if last := len(s.suffix) - 1; last > 0 && s.suffix[0] == s.suffix[last] && strings.ContainsAny(s.suffix[:1], `"'`) {
		s.suffix = s.suffix[1:last]
	}
	return s, nil
}

// parseSlotArguments reads up to the closing bracket. As in Salt, every
// argument is text, and white space counts only within quotes.
func parseSlotArguments(text string) (args arg.List, rest string, closed bool) {
	args.Keywords = new(data.Map)
	var word []byte
	var key string
	var quote byte
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (quote == 0 || text[i+1] == quote || text[i+1] == c):
			i++
			word = append(word, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote, quoted = c, true
		case c == ' ' || c == '\t' || c == '\n':
		case depth == 0 && c == '=' && key == "":
			key, word = string(word), nil
		case depth == 0 && (c == ',' || c == ')'):
			if key != "" {
				args.Keywords.Set(key, string(word))
			} else if word != nil || quoted {
				args.Positional = append(args.Positional, string(word))
			}
			if c == ')' {
				return args, text[i+1:], true
			}
			key, word, quoted = "", nil, false
		default:
			if strings.IndexByte("([{", c) >= 0 {
				depth++
			} else if strings.IndexByte(")]}", c) >= 0 {
				depth--
			}
			word = append(word, c)
		}
	}
	return args, "", false
}

func isSlot(text string) bool { return strings.HasPrefix(text, slotPrefix) }

func hasSlots(args arg.List) bool {
	return slotsIn(args.Keywords) != nil || slotsIn(data.NewMap("args", &data.List{Items: args.Positional})) != nil
}

// boundAhead returns the state as far as it is known before the run: its slots, if it has any, are still text.
func (n *node) boundAhead() (bound state.State, slots bool) {
	if n.bound != nil || n.faults != nil {
		return n.bound, false
	}
	bound, _, _ = n.function.Bind(n.args) // a slot in place of a number does not bind, which is no fault yet
	return bound, true
}
