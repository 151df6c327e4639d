// Package serializer writes data as the configuration formats of file.serialize, and reads it back.
package serializer

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
)

// Format is a file format with its options.
type Format interface {
	// Dump returns the text that Salt's serializer does, to which file.serialize adds a newline.
	Dump(v data.Value) (string, error)
	Load(name, text string) (data.Value, error)
}

// New returns a format by Salt's name for it. With unicode, YAML does not escape characters beyond ASCII.
func New(name string, options *data.Map, unicode bool) (Format, error) {
	var format Format
	switch strings.ToLower(name) {
	case "json":
		format = &jsonFormat{Indent: arg.Some(2), SortKeys: true, Separators: []string{",", ": "}}
	case "yaml":
		format = &yamlFormat{Flow: false, SortKeys: true, AllowUnicode: unicode}
	case "toml":
		format = new(tomlFormat)
	case "configparser":
		format = newConfigParser()
	case "keyvalue":
		format = &keyValueFormat{Separator: "=", LineEnding: "\n"}
	default:
		return nil, diag.Unsupportedf("xssh does not support the serializer %q: it has json, yaml, toml, configparser and keyvalue", name)
	}
	if _, err := arg.Bind(format, arg.List{Keywords: options}); err != nil {
		return nil, fmt.Errorf("the options of the %s serializer: %w", name, err)
	}
	if json, ok := format.(*jsonFormat); ok && len(json.Separators) != 2 {
		return nil, fmt.Errorf("the options of the json serializer: separators must be two texts, not %d", len(json.Separators))
	}
	return format, nil
}

type jsonFormat struct {
	Indent      arg.Opt[int] `arg:"indent"`
	SortKeys    bool         `arg:"sort_keys"`
	EnsureASCII bool         `arg:"ensure_ascii"`
	Separators  []string     `arg:"separators"`
}

func (f *jsonFormat) Dump(v data.Value) (string, error) {
	return jsonio.Dump(v, jsonio.Style{
		Multiline: f.Indent.Set, Indent: f.Indent.Value, SortKeys: f.SortKeys, ASCII: f.EnsureASCII,
		ItemSeparator: f.Separators[0], KeySeparator: f.Separators[1],
	})
}

func (*jsonFormat) Load(name, text string) (data.Value, error) { return jsonio.Load(name, text) }

type yamlFormat struct {
	Flow          data.Value `arg:"default_flow_style"`
	Indent        int        `arg:"indent"`
	Width         int        `arg:"width"`
	AllowUnicode  bool       `arg:"allow_unicode"`
	SortKeys      bool       `arg:"sort_keys"`
	ExplicitStart bool       `arg:"explicit_start"`

	_ struct{} `inert:"explicit_end"` // Salt cuts the marker off again
}

func (f *yamlFormat) Dump(v data.Value) (string, error) {
	style := yamlio.Style{Indent: f.Indent, Width: f.Width, AllowUnicode: f.AllowUnicode, KeepOrder: !f.SortKeys, ExplicitStart: f.ExplicitStart}
	if f.Flow == nil {
		style.Flow = yamlio.LeafsOnly
	} else if data.Truth(f.Flow) {
		style.Flow = yamlio.Inline
	}
	v = data.Clone(v)
	yamlio.Unorder(v) // this serializer, unlike the yaml filter, sorts every map
	text, err := yamlio.Dump(v, style)
	if short, ok := strings.CutSuffix(text, "\n...\n"); ok {
		return short, err
	}
	return strings.TrimSuffix(text, "\n"), err
}

func (*yamlFormat) Load(name, text string) (data.Value, error) {
	return yamlio.Load(name, text, yamlio.Plain)
}
