package arg

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// Opt is an argument for which "not given" differs from the zero value.
// Null counts as not given, except in an Opt[data.Value].
type Opt[T any] struct {
	Value T
	Set   bool
}

// Some returns an Opt that is set.
func Some[T any](value T) Opt[T] { return Opt[T]{Value: value, Set: true} }

// Or returns the value if it was given, and otherwise fallback.
func (o Opt[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// Decode implements [Decoder].
func (o *Opt[T]) Decode(v data.Value) error {
	if _, anything := any(&o.Value).(*data.Value); v == nil && !anything {
		*o = Opt[T]{}
		return nil
	}
	o.Set = true
	return Decode(&o.Value, v)
}

// Mode is a permission or umask. Its digits are octal, be they written as a number or as text.
type Mode struct {
	Bits uint32 // as chmod takes them, up to 07777
	Set  bool
}

// Decode implements [Decoder].
func (m *Mode) Decode(v data.Value) error {
	if v == nil {
		*m = Mode{}
		return nil
	}
	digits := strings.TrimPrefix(strings.Trim(data.Str(v), `"'`), "0o")
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return fmt.Errorf("must be an octal mode such as '0644', not %s", data.Repr(v))
	}
	*m = Mode{Bits: uint32(bits), Set: true}
	return nil
}

func (m Mode) String() string { return fmt.Sprintf("%04o", m.Bits) }

// Pairs is a map that may also be written as a list of maps.
type Pairs struct{ *data.Map }

// Decode implements [Decoder].
func (p *Pairs) Decode(v data.Value) error {
	var parts []*data.Map
	if err := Decode(&parts, v); err != nil {
		return err
	}
	p.Map = new(data.Map)
	for _, part := range parts {
		p.Update(part)
	}
	return nil
}

// Words is a list of names that may also be written as one text with commas.
type Words []string

// Decode implements [Decoder].
func (w *Words) Decode(v data.Value) error {
	text, ok := v.(string)
	if !ok {
		return Decode((*[]string)(w), v)
	}
	*w = Words{}
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); word != "" {
			*w = append(*w, word)
		}
	}
	return nil
}

// Switch is a boolean for the arguments where Salt reads text by its meaning:
// only "true", in any case, and numbers above zero are true.
type Switch bool

// Decode implements [Decoder].
func (s *Switch) Decode(v data.Value) error {
	text := data.Str(v)
	number, err := strconv.ParseFloat(text, 64)
	*s = Switch(err == nil && number > 0 || strings.EqualFold(text, "true"))
	return nil
}
