package module

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// flatKey is the key in changes for the older syntax, where name is the function.
const flatKey = "ret"

type call struct {
	key, function string
	args          arg.List
}

// read finds the calls, in either syntax.
func (s Run) read() (calls []call, warnings []string, err error) {
	for key, value := range s.Arguments.All() {
		name := data.Str(key)
		if !strings.Contains(name, ".") {
			warnings = append(warnings, fmt.Sprintf("the argument %q has no effect: indent it under the function that is to get it", name))
			continue
		}
		// A suffix such as :2 lets one function be named twice.
		function, _, _ := strings.Cut(name, ":")
		calls = append(calls, call{key: name, function: function, args: module.ArgsOf(value)})
	}
	if calls != nil {
		return calls, warnings, nil
	}
	c := call{key: flatKey, function: s.Name}
	warnings, err = c.readFlat(s.Arguments)
	return []call{c}, warnings, err
}

// spec returns nil for a function that is not built in.
func (c call) spec() *arg.Spec {
	if f := module.Lookup(c.function); f != nil {
		return f.Spec()
	}
	return nil
}

func (c *call) readFlat(given *data.Map) (warnings []string, err error) {
	spec := c.spec()
	takesAny := spec == nil || spec.TakesAny()
	c.args.Keywords = new(data.Map)
	for key, value := range given.All() {
		name := data.Str(key)
		if slices.Contains([]string{"m_name", "m_names", "m_fun", "m_state", "m_saltenv"}, name) {
			name = name[len("m_"):]
		}
		switch keywords, isMap := value.(*data.Map); {
		case spec != nil && spec.Takes(name):
			c.args.Keywords.Set(name, value)
		case name == "kwargs" && isMap:
			c.args.Keywords.Update(keywords)
		case spec != nil && slices.ContainsFunc(spec.Params, func(p arg.Param) bool { return p.Rest && (p.Name == name || name == "args") }):
			var ok bool
			if c.args.Positional, ok = data.Items(value); !ok {
				return nil, fmt.Errorf("the argument %q must be a list, not %s", name, data.TypeName(value))
			}
		case takesAny || spec.Knows(name) || spec.Slip(name) != "": // the call refuses a slip
			c.args.Keywords.Set(name, value)
		default:
			warnings = append(warnings, fmt.Sprintf("%s has no argument %q, which has no effect, as in Salt", c.function, name))
		}
	}
	if len(c.args.Positional) > 0 {
		c.placeLeading(spec)
	}
	return warnings, nil
}

// placeLeading passes by position what comes before the function's *args.
func (c *call) placeLeading(spec *arg.Spec) {
	defaults := reflect.ValueOf(module.Lookup(c.function).Defaults)
	var leading []data.Value
	for _, param := range spec.Params {
		if param.Rest {
			break
		}
		if param.Keyword || param.Extra {
			continue
		}
		var value data.Value
		if field := defaults.FieldByIndex(param.Field.Index); field.Kind() == reflect.Bool {
			value = field.Bool() // null leaves every other kind of default alone
		}
		for _, name := range append([]string{param.Name}, param.Aliases...) {
			if given, ok := c.args.Keywords.Lookup(name); ok {
				value = given
				c.args.Keywords.Delete(name)
			}
		}
		leading = append(leading, value)
	}
	c.args.Positional = append(leading, c.args.Positional...)
}
