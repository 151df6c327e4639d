package pip

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fetch"
)

// extras is extra_args, by the way that each reaches pip.
type extras struct {
	args    []string
	entries []string // for [Pip.runWith]
	env     []string
}

// addressOption is an option of pip that takes an address. One without a variable can stand in a file of requirements.
type addressOption struct{ long, short, variable string }

var addressOptions = []addressOption{
	{"--index-url", "-i", "PIP_INDEX_URL"}, {"--proxy", "", "PIP_PROXY"}, {"--extra-index-url", "", ""},
	{"--find-links", "-f", ""}, {"--editable", "-e", ""}, {"--requirement", "-r", ""}, {"--constraint", "-c", ""},
}

// readOption returns the option that a word names, in full or cut short as pip allows, and any value joined to it.
func readOption(word string) (option addressOption, value string) {
	name, value, _ := strings.Cut(word, "=")
	for _, option := range addressOptions {
		if len(name) > len("--re") && strings.HasPrefix(option.long, name) {
			return option, value
		}
		if rest, ok := strings.CutPrefix(word, option.short); ok && option.short != "" {
			return option, rest
		}
	}
	return addressOption{}, ""
}

func (in Installation) extraWords() (words []string) {
	for _, extra := range in.ExtraArgs {
		pairs, isMap := extra.(*data.Map)
		if !isMap {
			words = append(words, data.Str(extra))
		}
		for option, value := range pairs.All() {
			words = append(words, data.Str(option), data.Str(value))
		}
	}
	return words
}

// extras takes the addresses that hold credentials out of argv.
func (in Installation) extras() (x extras) {
	words := in.extraWords()
	// An isolated pip reads no variables.
	isolated := slices.Contains(words, "--isolated")
	if isolated {
		x.args = settings("--index-url=", in.IndexURL, "--proxy=", in.Proxy, "--timeout=", in.Timeout)
	}
	for i := 0; i < len(words); i++ {
		first := i
		option, value := readOption(words[i])
		if option.long != "" && value == "" && !strings.HasSuffix(words[i], "=") && i+1 < len(words) {
			i++
			value = words[i]
		}
		// What follows an option may be its value.
		operand := !strings.HasPrefix(words[first], "-") && (first == 0 || !strings.HasPrefix(words[first-1], "-") || strings.Contains(words[first-1], "="))
		switch {
		case option.variable != "" && !isolated && strings.Contains(value, "@"):
			x.env = append(x.env, option.variable+"="+value)
		case option.variable == "" && fetch.Redact(value) != value:
			x.entries = append(x.entries, option.long+"="+value)
		case operand && fetch.Redact(words[i]) != words[i]:
			x.entries = append(x.entries, words[i])
		default:
			x.args = append(x.args, words[first:i+1]...)
		}
	}
	return x
}
