package filters

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/digest"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/module"
)

// delegates returns the filters that are execution functions under another name.
func delegates() table {
	return table{
		"md5": hashed("md5"), "sha1": hashed("sha1"), "sha256": hashed("sha256"), "sha512": hashed("sha512"),

		"is_empty": onHost("file.is_empty"), "is_text_file": onHost("file.is_text_file"), "is_bin_file": onHost("file.is_bin_file"),
		"list_files": onHost("file.list_files"), "file_hashsum": onHost("file.get_hash"),
		"dns_check": onHost("network.dns_check"), "http_query": onHost("http.query"),
		"which": func(c *jinja.Call) data.Value {
			if !jinja.Truth(c.Input) {
				return nil
			}
			return forward(c, "cmd.which", c.Input)
		},
		"get_uid": func(c *jinja.Call) data.Value {
			if c.Bind(0); c.Input == nil {
				return forward(c, "grains.get", "uid")
			}
			return c.Map(forward(c, "user.info", c.Input)).Get("uid")
		},
	}
}

// argumentsOf returns a call's arguments as plain data, after some others.
func argumentsOf(c *jinja.Call, first ...data.Value) arg.List {
	positional, _ := data.Items(c.Data(data.NewList(append(first, c.Args...)...)))
	return arg.List{Positional: positional, Keywords: c.Map(c.Data(c.KeywordMap()))}
}

func forward(c *jinja.Call, function string, first ...data.Value) data.Value {
	return c.Host().(Host).Call(c, function, argumentsOf(c, first...))
}

func onHost(function string) jinja.Func {
	return func(c *jinja.Call) data.Value { return forward(c, function, c.Input) }
}

var registered = table{}

// Register adds a filter that is an execution function which needs nothing but its arguments. Call it from init.
func Register[A, R any](name string, function func(context.Context, *module.Env, A) (R, error)) {
	registered[name] = func(c *jinja.Call) data.Value {
		var args A
		_, err := arg.Bind(&args, argumentsOf(c, c.Input))
		c.Check(err)
		result, err := function(c.Context(), nil, args)
		c.Check(err)
		return data.From(result)
	}
}

func hashed(hashType string) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0)
		return sum(c, hashType, bytesOf(c, c.Input))
	}
}

func sum(c *jinja.Call, hashType, text string) string {
	hex, err := digest.OfText(hashType, text)
	c.Check(err)
	return hex
}
