package file

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("file.basename", module.Pure, pathArgs{}, basename)
	module.Register("file.dirname", module.Pure, pathArgs{}, dirname)
	module.Register("file.normpath", module.Pure, pathArgs{}, normpath)
	module.Register("file.join", module.Pure, joinArgs{}, join)
}

type pathArgs struct {
	Path string `arg:"path,required"` // The path.
}

type joinArgs struct {
	Parts []string `arg:"args,rest"` // The parts.
}

// basename returns what follows the last slash of a path.
func basename(_ context.Context, _ *module.Env, a pathArgs) (string, error) {
	return a.Path[strings.LastIndex(a.Path, "/")+1:], nil
}

// dirname returns what precedes the last slash of a path.
func dirname(_ context.Context, _ *module.Env, a pathArgs) (string, error) {
	head := a.Path[:strings.LastIndex(a.Path, "/")+1]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed, nil
	}
	return head, nil
}

// normpath returns a path without needless slashes, dots and parent steps.
func normpath(_ context.Context, _ *module.Env, a pathArgs) (string, error) {
	return path.Clean(a.Path), nil
}

// join joins the parts of a path with slashes. An absolute part drops all before it.
func join(_ context.Context, _ *module.Env, a joinArgs) (string, error) {
	if len(a.Parts) == 0 {
		return "", errors.New("there is nothing to join")
	}
	joined := ""
	for _, part := range a.Parts {
		switch {
		case strings.HasPrefix(part, "/"):
			joined = part
		case joined == "" || strings.HasSuffix(joined, "/"):
			joined += part
		default:
			joined += "/" + part
		}
	}
	return joined, nil
}
