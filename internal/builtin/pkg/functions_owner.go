package pkg

import (
	"context"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() { module.Register("pkg.owner", module.ReadsHost, ownerArgs{}, owner, module.NoPillar) }

type ownerArgs struct {
	Paths []string `arg:"paths,rest"` // The paths of files.

	_ struct{} `unsupported:"root"`
}

// owner returns the package that has installed a file, or empty text. For several files it returns a map.
func owner(ctx context.Context, env *module.Env, a ownerArgs) (data.Value, error) {
	h, err := Open(env)
	if err = errors.Join(err, shell.CheckOperands("a path", a.Paths...)); err != nil {
		return nil, err
	}
	tracer, ok := h.Manager.(pkgmgr.Tracer)
	if !ok {
		return nil, errors.New("this package manager cannot tell who owns a file")
	}
	owners, last := new(data.Map), ""
	for _, path := range a.Paths {
		names, err := tracer.Owners(ctx, path)
		if err != nil {
			return nil, err
		}
		last = strings.Join(names, ", ")
		owners.Set(path, last)
	}
	if owners.Len() <= 1 {
		return last, nil
	}
	return owners, nil
}
