package slsutil

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/serializer"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("slsutil.serialize", module.Pure, SerializeArgs{}, Serialize)
	module.Register("slsutil.deserialize", module.Pure, DeserializeArgs{}, Deserialize)
}

// FormatArgs names a format.
type FormatArgs struct {
	Format  string    `arg:"serializer,required"` // The format, such as yaml, json or toml.
	Options *data.Map `arg:"mod_kwargs,extra"`    // The format's options, such as indent.
}

// SerializeArgs are the arguments of slsutil.serialize.
type SerializeArgs struct {
	FormatArgs
	Value data.Value `arg:"obj,required"` // The data.
}

// Serialize returns data as text in a format.
func Serialize(_ context.Context, _ *module.Env, a SerializeArgs) (string, error) {
	// The defaults are Python's, not those of file.serialize.
	options := new(data.Map)
	switch a.Format {
	case "yaml":
		options.Set("default_flow_style", nil)
	case "json":
		if options = data.NewMap("indent", nil, "sort_keys", false); a.Options.Get("indent") == nil {
			options.Set("separators", []string{", ", ": "})
		}
	}
	options.Update(a.Options)
	format, err := serializer.New(a.Format, options, false)
	if err != nil {
		return "", err
	}
	return format.Dump(a.Value)
}

// DeserializeArgs are the arguments of slsutil.deserialize.
type DeserializeArgs struct {
	FormatArgs
	Text string `arg:"stream_or_string,required"` // The text.
}

// Deserialize returns the data in a text of some format.
func Deserialize(_ context.Context, _ *module.Env, a DeserializeArgs) (data.Value, error) {
	format, err := serializer.New(a.Format, a.Options, false)
	if err != nil {
		return nil, err
	}
	return format.Load("the text", a.Text)
}
