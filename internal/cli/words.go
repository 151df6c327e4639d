package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/format/yamlio"
)

// flagsFirst rewrites a command line as --name=value flags, then --, then the
// rest. Flags may stand anywhere, as for salt-ssh, but urfave/cli stops reading
// them at the first other word and knows neither -c/etc nor -ir.
// Late is the flags that stand after the second of the other words, where a raw command begins.
func flagsFirst(words []string) (rewritten []string, late []lateFlag, err error) {
	var flags, rest []string
	note := func(word, name string) {
		if len(rest) > 1 {
			late = append(late, lateFlag{word, name == "raw" && !slices.Contains(flags, "--raw=true")})
		}
	}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			note(word, "")
			rest = append(rest, words...)
			break
		}
		if _, err := strconv.ParseFloat(word, 64); err == nil || word == "-" || !strings.HasPrefix(word, "-") {
			rest = append(rest, word)
			continue
		}
		spelling, value, hasValue := word[1:2], word[2:], len(word) > 2
		long := strings.HasPrefix(word, "--")
		if long {
			spelling, value, hasValue = strings.Cut(word[2:], "=")
		}
		o, err := findOption(spelling, long)
		switch {
		case err != nil:
			return nil, nil, err
		case o.value == "" && hasValue && long:
			return nil, nil, fmt.Errorf("%s takes no value", dashed(spelling))
		case o.value == "":
			if hasValue {
				words = append([]string{"-" + value}, words...)
			}
			value = "true"
		case !hasValue && len(words) == 0:
			return nil, nil, fmt.Errorf("%s needs a value: %s", dashed(spelling), o.value)
		case !hasValue:
			value, words = words[0], words[1:]
		}
		note(word, o.name())
		flags = append(flags, "--"+o.name()+"="+value)
		if strings.Contains(o.value, " ") { // it takes two
			if len(words) == 0 || strings.HasPrefix(words[0], "-") {
				return nil, nil, fmt.Errorf("%s needs two values: %s", dashed(spelling), o.value)
			}
			flags, words = append(flags, "--"+o.name()+"="+words[0]), words[1:]
		}
	}
	return slices.Concat(flags, []string{"--"}, rest), late, nil
}

type lateFlag struct {
	word     string // as typed
	makesRaw bool   // it is the first -r
}

// findOption also takes the start of a long name, if only one flag has it.
func findOption(spelling string, long bool) (option, error) {
	var begun []option
	var known []string
	for _, o := range allOptions() {
		if slices.Contains(o.spellings(), spelling) && long == (len(spelling) > 1) {
			return o, nil
		}
		if long && slices.ContainsFunc(o.spellings(), func(s string) bool { return strings.HasPrefix(s, spelling) }) {
			begun = append(begun, o)
		}
		known = append(known, "--"+o.name())
	}
	switch {
	case len(begun) == 1:
		return begun[0], nil
	case len(begun) > 1:
		return option{}, fmt.Errorf("--%s could be --%s or --%s", spelling, begun[0].name(), begun[1].name())
	case slices.Contains([]string{"test", "dry-run", "check"}, spelling):
		return option{}, fmt.Errorf("there is no flag --%s: for a dry run, add test=True", spelling)
	case !long:
		return option{}, fmt.Errorf("there is no flag -%s; put a raw command in quotes, and -- before an argument that starts with a dash", spelling)
	}
	return option{}, fmt.Errorf("there is no flag --%s%s", spelling, diag.Suggest("--"+spelling, known))
}

// functionArgs types the words after the function as Salt does. The values of the keywords in asText stay text.
func functionArgs(words, asText []string) (arg.List, error) {
	args := arg.List{Keywords: new(data.Map)}
	for _, word := range words {
		switch key, value, isKeyword := saltrun.CutKeyword(word); {
		case !isKeyword:
			args.Positional = append(args.Positional, yamlio.ParseArg(word))
		case args.Keywords.Has(key):
			return args, fmt.Errorf("the argument %s= is given twice", key)
		case slices.Contains(asText, key):
			args.Keywords.Set(key, value)
		default:
			args.Keywords.Set(key, yamlio.ParseArg(value))
		}
	}
	return args, nil
}
