package serializer

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/shlex"
)

type keyValueFormat struct {
	Separator  string        `arg:"separator"`
	LineEnding string        `arg:"line_ending"`
	Quoting    arg.Opt[bool] `arg:"quoting"`
}

func (f *keyValueFormat) Dump(v data.Value) (string, error) {
	pairs, ok := data.Items(v)
	if m, isMap := v.(*data.Map); isMap {
		for key, value := range m.All() {
			pairs = append(pairs, data.Tuple{key, value})
		}
	} else if !ok {
		return "", fmt.Errorf("keyvalue holds a map or a list of pairs, not %s", data.TypeName(v))
	}
	lines := make([]string, len(pairs))
	for i, item := range pairs {
		pair, _ := data.Items(item)
		if len(pair) != 2 {
			return "", fmt.Errorf("item %d is not a key and a value", i+1)
		}
		value := data.Str(pair[1])
		if f.Quoting.Value {
			value = shlex.Quote(value)
		}
		lines[i] = data.Str(pair[0]) + f.Separator + value
	}
	return strings.Join(lines, f.LineEnding), nil
}

func (f *keyValueFormat) Load(name, text string) (data.Value, error) {
	pairs, number := new(data.Map), 0
	for line := range strings.Lines(text) {
		number++
		key, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), f.Separator)
		if !ok {
			return nil, diag.Errorf(diag.Pos{File: name, Line: number}, "the line has no %q", f.Separator)
		}
		if last := len(value) - 1; f.Quoting == arg.Some(false) && last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1:last]
		}
		pairs.Set(key, value)
	}
	return pairs, nil
}
