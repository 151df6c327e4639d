package slsutil

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/serializer"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("slsutil.serialize", module.Pure, serializeArgs{}, serialize)
	module.Register("slsutil.deserialize", module.Pure, deserializeArgs{}, deserialize)
}

// formatArgs names a format.
type formatArgs struct {
	Format  string    `arg:"serializer,required"` // The format, such as yaml, json or toml.
	Options *data.Map `arg:"mod_kwargs,extra"`    // The format's options, such as indent.
}

// serializeArgs are the arguments of slsutil.serialize.
type serializeArgs struct {
	formatArgs
	Value data.Value `arg:"obj,required"` // The data.
}

// serialize returns data as text in a format.
func serialize(_ context.Context, _ *module.Env, a serializeArgs) (string, error) {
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

// deserializeArgs are the arguments of slsutil.deserialize.
type deserializeArgs struct {
	formatArgs
	Text string `arg:"stream_or_string,required"` // The text.
}

// deserialize returns the data in a text of some format.
func deserialize(_ context.Context, _ *module.Env, a deserializeArgs) (data.Value, error) {
	format, err := serializer.New(a.Format, a.Options, false)
	if err != nil {
		return nil, err
	}
	return format.Load("the text", a.Text)
}
