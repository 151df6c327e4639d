package controller

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/xssh/xssh/internal/runner"
	"github.com/xssh/xssh/internal/runner/engine"
)

// ledger is apart for each config, roster and environment, so that staging never makes up for what production is owed.
func (o *OwnRun) ledger() engine.Ledger {
	cfg := o.run.site.Config
	absolute := func(path string) string {
		path, _ = filepath.Abs(path) // without a working folder, no config would have been found
		return path
	}
	site := fmt.Sprintf("%q", []string{
		absolute(cfg.Dir), cfg.Opts.Text("roster"), absolute(cfg.Opts.Text("roster_file")), o.Env.Saltenv, o.Env.Pillarenv,
	})
	rootDir := cfg.Opts.Text("root_dir")
	if rootDir == "/" {
		rootDir = ""
	}
	return runner.OrchestrationLedger(rootDir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(site))))
}
