// Package pillar says which data a host gets: the pillar tree, external pillars, and their merge.
//
// Start with [Open], and call [Compiler.Compile] for each host.
package pillar

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/pillardata"
	"github.com/xssh/xssh/internal/standalone"
)

// Compiler answers for any number of hosts, and is safe for concurrent use.
// It reads each file once, so open a new one to see later edits.
type Compiler struct {
	directory *standalone.Directory
	compiler  *pillardata.Compiler
}

// Open reads the Salt config in a folder, such as /etc/salt, as xssh -c does; or as
// xssh --local does, if the folder has a minion config and no master config.
//
// It reads no Saltfile. Relative paths in the config count from the working folder,
// and warnings go to the default logger of [log/slog].
func Open(ctx context.Context, configDir string) (*Compiler, error) {
	directory, err := standalone.Open(ctx, configDir)
	if err != nil {
		return nil, err
	}
	compiler, err := pillardata.New(directory.Site)
	if err != nil {
		return nil, errors.Join(err, directory.Site.Close())
	}
	return &Compiler{directory, compiler}, nil
}

// Compile returns a host's pillar, which is the caller's to change. Its secrets are decrypted.
// override is merged over it, as pillar= is, and may be nil.
// Any source that fails is an error: there is never a partial pillar.
//
// The target needs an id, and gains the groups, grains and environments that the roster
// and the config give that id. Templates run their functions on this machine.
func (c *Compiler) Compile(ctx context.Context, target data.Target, override *data.Map) (*data.Map, error) {
	target, err := c.directory.Complete(target)
	if err != nil {
		return nil, err
	}
	return c.compiler.Compile(ctx, target, override)
}

// Close ends any process that the Compiler started.
func (c *Compiler) Close() error { return c.directory.Site.Close() }
