package render

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module"
)

type formatted struct{ format, text string }

type parsed struct {
	value data.Value
	err   error
}

// Most hosts render a file to the same text. The limit is on that text; its data takes about ten times as much.
var documents = memo.Cache[formatted, parsed]{Limit: 4 << 20}

// sightings counts recent texts by their hashes. Only one that comes often is worth keeping: the collector would scan the others for nothing.
var (
	sightings    = memo.Cache[uint64, *atomic.Int64]{Limit: 4 << 20}
	sightingSeed = maphash.MakeSeed()
)

// isCommon wants more than two sightings, since a comparison renders each host twice.
func isCommon(text string) bool {
	return sightings.Get(maphash.String(sightingSeed, text), 0, func() *atomic.Int64 { return new(atomic.Int64) }).Add(1) > 2
}

// parse reads json, yaml, yamlex, roster, or load_yaml: YAML whose maps are not Ordered.
// No map or list of the value occurs anywhere else. If it fails it also returns the line, or 0.
func parse(format, text string) (value data.Value, line int, err error) {
	var found parsed
	source, shared := formatted{format, text}, isCommon(text)
	if shared {
		found = documents.Get(source, len(text), source.parse)
	} else {
		found = source.parse()
	}
	if located, ok := errors.AsType[*diag.Error](found.err); ok {
		return nil, located.Pos.Line, located.Err
	}
	if mayHaveAliases := strings.Contains(text, "&") && strings.Contains(text, "*"); shared || mayHaveAliases {
		found.value = data.Clone(found.value)
	}
	return found.value, 0, found.err
}

func (f formatted) parse() (p parsed) {
	switch f.format {
	case "json":
		p.value, p.err = jsonio.Load("", f.text)
	case "roster":
		p.value, p.err = yamlio.Load("", f.text, yamlio.Verbatim)
	case "yamlex":
		p.value, p.err = yamlio.Load("", f.text, yamlio.Yamlex)
	default:
		if p.value, p.err = yamlio.Load("", f.text, yamlio.Salt); f.format == "load_yaml" {
			yamlio.Unorder(p.value)
		}
	}
	return p
}

// load is the renderers that make data of text.
func (d *Document) load(ctx context.Context, env *module.Env, format, text string) error {
	if format == "json" && strings.HasPrefix(text, "#!") {
		text = text[strings.IndexByte(text+"\n", '\n'):]
	}
	if d.Value = new(data.Map); strings.TrimSpace(text) == "" {
		return nil
	}
	if d.roster && format == "yaml" {
		format = "roster"
	}
	value, line, err := parse(format, text)
	if err != nil && d.roster {
		return &diag.Error{Pos: d.Pos(line), Err: err}
	}
	if err != nil {
		return diag.Errorf(d.Pos(line), "%w%s", err, excerpt(ctx, env, text, line))
	}
	if data.Truth(value) || format == "json" {
		d.Value = value
	}
	return nil
}

// loadFilter is load_yaml or load_json, which the import_ and load_ tags use too.
func loadFilter(format string) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0)
		input, missing := c.Export(c.Input)
		if missing != nil {
			return missing
		}
		if raw, ok := input.(data.Bytes); ok {
			input = string(raw)
		}
		text := c.Text(input)
		c.Reserve(len(text) / 32)
		value, line, err := parse(format, text)
		if err != nil {
			c.Failf("%w%s", err, excerpt(c.Context(), c.Host().(*host).env, text, line))
		}
		return value
	}
}

// excerpt shows the lines around a fault in rendered text.
func excerpt(ctx context.Context, env *module.Env, text string, line int) string {
	const around, longest = 3, 160
	if line == 0 || ctx.Value(noExcerptsKey{}) != nil {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n  in the rendered text:")
	number := 0
	for content := range strings.Lines(env.Secrets.HideByLine(text)) {
		if number++; number < line-around {
			continue
		} else if number > line+around {
			break
		}
		marker := ' '
		if number == line {
			marker = '>'
		}
		fmt.Fprintf(&b, "\n  %c %4d | %.*s", marker, number, longest, strings.TrimRight(content, "\r\n"))
	}
	return b.String()
}
