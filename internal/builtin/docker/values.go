package docker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
)

// The types here read an argument as Salt's users write it, and hold it as the Engine API takes it.

// pairsOf reads a map, a list of maps or of texts such as KEY=VALUE, or those texts joined by commas.
// With bare, a text may be a key alone.
func pairsOf(v data.Value, delimiter string, bare bool) (*data.Map, error) {
	items, err := listOf(v)
	pairs := new(data.Map)
	for _, item := range items {
		if given, ok := item.(*data.Map); ok {
			for key, value := range given.All() {
				if err := arg.Decode(new(string), value); err != nil {
					return nil, fmt.Errorf("has a value for %v that %w", key, err)
				}
				pairs.Set(data.Str(key), value)
			}
			continue
		}
		key, value, found := strings.Cut(data.Str(item), delimiter)
		if !found && !bare {
			return nil, fmt.Errorf("holds %s, which is not of the form KEY%sVALUE", data.Repr(item), delimiter)
		}
		pairs.Set(strings.TrimSpace(key), strings.TrimSpace(value))
	}
	return pairs, err
}

// listOf reads a list, one item, or texts joined by commas.
func listOf(v data.Value) (items []data.Value, err error) {
	if _, isText := v.(string); isText {
		var words arg.Words
		err = words.Decode(v)
		return itemsOf(data.From(words)), err
	}
	err = arg.Decode(&items, v)
	return items, err
}

// decodeEach reads a list whose items are parsed one by one.
func decodeEach[S ~[]T, T any](into *S, v data.Value, parse func(data.Value) (T, error)) error {
	items, err := listOf(v)
	for _, item := range items {
		parsed, err := parse(item)
		if err != nil {
			return fmt.Errorf("holds %s, which %w", data.Repr(item), err)
		}
		*into = append(*into, parsed)
	}
	return err
}

func decodeTexts[M ~map[string]string](into *M, v data.Value, bare bool) error {
	pairs, err := pairsOf(v, "=", bare)
	if pairs.Len() > 0 {
		*into = M{}
	}
	for key := range pairs.All() {
		(*into)[data.Str(key)] = pairs.Text(key)
	}
	return err
}

func decodeJoined[S ~[]string](into *S, v data.Value, delimiter string) error {
	pairs, err := pairsOf(v, delimiter, false)
	for key, value := range pairs.All() {
		if value == nil {
			*into = append(*into, data.Str(key))
		} else {
			*into = append(*into, data.Str(key)+delimiter+data.Str(value))
		}
	}
	return err
}

type (
	options     map[string]string // KEY=VALUE
	labels      map[string]string // KEY=VALUE, or KEY
	environment []string          // KEY=VALUE
	colonPairs  []string          // KEY:VALUE
)

func (o *options) Decode(v data.Value) error     { return decodeTexts(o, v, false) }
func (l *labels) Decode(v data.Value) error      { return decodeTexts(l, v, true) }
func (e *environment) Decode(v data.Value) error { return decodeJoined(e, v, "=") }

func (p *colonPairs) Decode(v data.Value) error {
	err := decodeJoined(p, v, ":")
	slices.Sort(*p) // as Salt sends them
	return err
}

// command is a list of words, or a text that is split as a shell would. Empty differs from nil.
type command []string

func (c *command) Decode(v data.Value) (err error) {
	var words []string
	if text, ok := v.(string); ok {
		words, err = shlex.Split(text)
	} else {
		err = arg.Decode(&words, v)
	}
	if v != nil {
		*c = append(command{}, words...)
	}
	return err
}

// size is a number of bytes, which may end in k, m or g.
type size int64

func (s *size) Decode(v data.Value) error {
	if v == nil {
		return nil
	}
	digits, scale := strings.TrimSuffix(strings.ToLower(data.Str(v)), "b"), 1.0
	for i, unit := range []string{"k", "m", "g"} {
		if rest, ok := strings.CutSuffix(digits, unit); ok {
			digits, scale = rest, float64(int64(1024)<<(10*i))
		}
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return fmt.Errorf("must be a size such as 512m, not %s", data.Repr(v))
	}
	*s = size(number * scale)
	return nil
}

// bindMap reads a map, or a list of maps, into a struct of arguments.
func bindMap(into any, v data.Value) error {
	var pairs arg.Pairs
	if err := pairs.Decode(v); err != nil {
		return err
	}
	if _, err := arg.Bind(into, arg.List{Keywords: pairs.Map}); err != nil {
		return fmt.Errorf("is wrong: %w", err)
	}
	return nil
}

type binds []string

func (b *binds) Decode(v data.Value) error {
	items, err := listOf(v)
	for _, item := range items {
		bySource, isMap := item.(*data.Map)
		if !isMap {
			*b = append(*b, data.Str(item))
		}
		for source, value := range bySource.All() {
			to := struct {
				Path     string `arg:"bind,required"`
				Mode     string `arg:"mode"`
				ReadOnly bool   `arg:"ro"`
			}{Mode: "rw"}
			if path, ok := value.(string); ok {
				to.Path = path
			} else if err := bindMap(&to, value); err != nil {
				return err
			}
			if to.ReadOnly {
				to.Mode = "ro"
			}
			*b = append(*b, data.Str(source)+":"+to.Path+":"+to.Mode)
		}
	}
	return err
}

type restartPolicy struct {
	Name    string `arg:"Name,required" data:"Name"`
	Retries int    `arg:"MaximumRetryCount" data:"MaximumRetryCount"`
}

func (p *restartPolicy) Decode(v data.Value) error {
	if items := itemsOf(v); len(items) == 1 {
		v = items[0]
	}
	switch v.(type) {
	case nil:
		return nil
	case *data.Map, *data.List:
		return bindMap(p, v)
	}
	if v == false { // YAML's no
		v = "no"
	}
	name, count, found := strings.Cut(data.Str(v), ":")
	if p.Name = name; found && arg.Decode(&p.Retries, count) != nil {
		return fmt.Errorf("must be a policy such as always or on-failure:5, not %s", data.Repr(v))
	}
	return nil
}

type ulimit struct {
	Name string `arg:"Name|name,required" data:"Name"`
	Soft int64  `arg:"Soft|soft,required" data:"Soft"`
	Hard int64  `arg:"Hard|hard,required" data:"Hard"`
}

type ulimits []ulimit

func (u *ulimits) Decode(v data.Value) error {
	return decodeEach(u, v, func(item data.Value) (limit ulimit, err error) {
		if asMap(item) != nil {
			err = bindMap(&limit, item)
			return limit, err
		}
		name, numbers, _ := strings.Cut(data.Str(item), "=")
		soft, hard, found := strings.Cut(numbers, ":")
		if limit.Name = name; !found {
			hard = soft
		}
		if arg.Decode(&limit.Soft, soft) != nil || arg.Decode(&limit.Hard, hard) != nil {
			err = errNotOfTheForm("nofile=1024:2048")
		}
		return limit, err
	})
}

func errNotOfTheForm(example string) error { return fmt.Errorf("is not of the form %s", example) }

type devices []*data.Map

func (d *devices) Decode(v data.Value) error {
	return decodeEach(d, v, func(item data.Value) (*data.Map, error) {
		parts := strings.Split(data.Str(item), ":")
		if len(parts) == 1 {
			parts = append(parts, parts[0])
		}
		if len(parts) > 3 || !strings.HasPrefix(parts[1], "/") {
			return nil, errNotOfTheForm("/dev/sda:/dev/xvda:rwm")
		}
		return data.NewMap("PathOnHost", parts[0], "PathInContainer", parts[1], "CgroupPermissions", append(parts, "rwm")[2]), nil
	})
}

// healthcheck has its times in nanoseconds.
type healthcheck struct {
	Test        data.Value `arg:"test|Test" data:"Test,omitempty"`
	Interval    int64      `arg:"interval|Interval" data:"Interval,omitempty"`
	Timeout     int64      `arg:"timeout|Timeout" data:"Timeout,omitempty"`
	Retries     int64      `arg:"retries|Retries" data:"Retries,omitempty"`
	StartPeriod int64      `arg:"start_period|StartPeriod" data:"StartPeriod,omitempty"`
}

func (h *healthcheck) Decode(v data.Value) error {
	err := bindMap(h, v)
	if line, ok := h.Test.(string); ok {
		h.Test = data.NewList("CMD-SHELL", line)
	} else if h.Test != nil {
		h.Test = data.From(textsOf(h.Test))
	}
	return err
}

type logConfig struct {
	Type   string  `arg:"type|Type" data:"Type"`
	Config options `arg:"config|Config" data:"Config"`
}

func (l *logConfig) Decode(v data.Value) error { return bindMap(l, v) }
