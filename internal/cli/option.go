package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// option is one flag.
type option struct {
	names string // the long name, then its aliases
	value string // what the value is called; empty for a switch
	into  any    // a field of flags, or one of the types below
	fits  modes  // elsewhere it would have no effect, and is refused
	help  string // empty for flags that are accepted only so that salt-ssh's command lines work
}

// group is the flags of one task.
type group struct {
	title    string
	examples examples
	options  []option
}

// examples is command lines, each with what it does.
type examples [][2]string

type (
	// setting is the config and Saltfile key that a flag sets, with the values to offer in completion.
	setting struct {
		key     string
		choices []string
	}
	// listKey is a setting that takes an item from each use of its flag.
	listKey string
	// matcher is how a flag has the target read.
	matcher string
	// choice is a field with the values to offer in completion.
	choice struct {
		field   *arg.Opt[string]
		choices []string
	}
)

func key(name string, choices ...string) setting { return setting{name, choices} }

// oneOf lists names as a sentence does.
func oneOf(names []string) string {
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

func (f *flags) options() (all []option) {
	for _, g := range f.groups() {
		all = append(all, g.options...)
	}
	return all
}

// allOptions is for looking flags up. What they fill is never read.
var allOptions = sync.OnceValue(new(flags).options)

func (o option) spellings() []string { return strings.Fields(o.names) }

func (o option) name() string {
	name, _, _ := strings.Cut(o.names, " ")
	return name
}

func (o option) configKey() string {
	switch into := o.into.(type) {
	case setting:
		return into.key
	case listKey:
		return string(into)
	}
	return ""
}

func (o option) choices() []string {
	switch into := o.into.(type) {
	case setting:
		return into.choices
	case choice:
		return into.choices
	}
	return nil
}

func (o option) flag() cli.Flag {
	switch o.into.(type) {
	case listKey, *[]string:
		return &cli.StringSliceFlag{Name: o.name(), KeepSpace: true}
	}
	if o.value == "" {
		return &cli.BoolFlag{Name: o.name()}
	}
	return &cli.StringFlag{Name: o.name()}
}

// fill stores each flag that was given where its row says.
func (f *flags) fill(parsed *cli.Context) error {
	f.words = parsed.Args().Slice()
	given := parsed.LocalFlagNames()
	for _, o := range f.options() {
		name := o.name()
		if !slices.Contains(given, name) {
			continue
		}
		f.given = append(f.given, o)
		switch into := o.into.(type) {
		case *bool:
			*into = true
		case *arg.Opt[string]:
			*into = arg.Some(parsed.String(name))
		case choice:
			*into.field = arg.Some(parsed.String(name))
		case *[]string:
			*into = parsed.StringSlice(name)
		case matcher:
			f.matchers = append(f.matchers, into)
		case listKey:
			f.opts.Set(string(into), parsed.StringSlice(name))
		case setting:
			value, err := o.settingValue(parsed.String(name))
			if err != nil {
				return err
			}
			f.opts.Set(into.key, value)
		default:
			panic("--" + name + " has nowhere to go")
		}
	}
	return nil
}

func (o option) settingValue(text string) (data.Value, error) {
	switch o.value {
	case "":
		return true, nil
	case "BOOL":
		value, err := strconv.ParseBool(text)
		if err != nil {
			return nil, fmt.Errorf("--%s must be True or False", o.name())
		}
		return value, nil
	}
	return text, nil
}

func dashed(spelling string) string {
	if len(spelling) == 1 {
		return "-" + spelling
	}
	return "--" + spelling
}

// gave returns the first of some flags that is on the command line, or "".
func (f *flags) gave(names ...string) string {
	if i := slices.IndexFunc(f.given, func(o option) bool { return slices.Contains(names, o.name()) }); i >= 0 {
		return f.given[i].name()
	}
	return ""
}
