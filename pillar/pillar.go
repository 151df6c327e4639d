// Package pillar says which data a host gets: the pillar tree, external pillars, and their merge.
//
// Start with [Open], and call [Compiler.Compile] for each host.
package pillar

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/topfile"
	"github.com/xssh/xssh/roster"
)

// Compiler answers for any number of hosts, and is safe for concurrent use.
// It reads each file once, so open a new one to see later edits.
type Compiler struct {
	site      *site.Site
	roster    *roster.Roster // nil for the controller, which brings complete targets
	settings  settings
	strategy  nested.Strategy
	tree      *topfile.Tree
	externals []externalPillar
	sealed    []sealedKey
}

type settings struct {
	TopFile          string    `arg:"state_top"`
	Strategy         string    `arg:"pillar_source_merging_strategy"`
	Renderer         string    `arg:"renderer"`
	JoinLists        bool      `arg:"pillar_merge_lists"`
	IncludesOverride bool      `arg:"pillar_includes_override_sls"`
	EnvOrder         []string  `arg:"env_order"`
	ExternalFirst    bool      `arg:"ext_pillar_first"`
	WithOpts         bool      `arg:"pillar_opts"`
	Static           *data.Map `arg:"pillar"`
	MergeStatic      bool      `arg:"ssh_merge_pillar"`
	SafeErrors       bool      `arg:"pillar_safe_render_error"`
}

// Open reads the Salt config in a folder, such as /etc/salt, as xssh -c does; or as
// xssh --local does, if the folder has a minion config and no master config.
//
// It reads no Saltfile. Relative paths in the config count from the working folder,
// and warnings go to the default logger of [log/slog].
func Open(ctx context.Context, configDir string) (*Compiler, error) {
	opened, err := site.Open(ctx, configDir)
	if err != nil {
		return nil, err
	}
	hosts, s, err := roster.Read(ctx, opened)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	c, err := New(s)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	c.roster = hosts
	return c, nil
}

// Compile returns a host's pillar, which is the caller's to change. Its secrets are decrypted.
// override is merged over it, as pillar= is, and may be nil.
// Any source that fails is an error: there is never a partial pillar.
//
// The target needs an id, and gains the groups, grains and environments that the roster
// and the config give that id. Templates run their functions on this machine.
func (c *Compiler) Compile(ctx context.Context, target data.Target, override *data.Map) (*data.Map, error) {
	target, err := c.roster.Complete(target)
	if err != nil {
		return nil, err
	}
	return CompileIn(ctx, c, c.site.Env(target), override)
}

// Close ends any process that the Compiler started.
func (c *Compiler) Close() error { return c.site.Close() }
