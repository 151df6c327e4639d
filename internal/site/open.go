package site

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	_ "github.com/xssh/xssh/internal/builtin" // the functions that templates call
	"github.com/xssh/xssh/internal/site/config"
)

// Open is for the public packages. It reads the master config in a folder or, if it has only that, the minion config.
// Warnings go to the default logger.
func Open(ctx context.Context, configDir string) (*Site, error) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(configDir, name))
			return err == nil
		})
	}
	master, minion := has("master", "master.d"), has("minion", "minion.d")
	if !master && !minion && !has("roster") {
		return nil, fmt.Errorf("there is no master config, minion config or roster in %s", configDir)
	}
	cfg, err := config.Load(configDir, minion && !master)
	if err != nil {
		return nil, err
	}
	// The caller's context is for the opening alone.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	return New(lasting, cfg, slog.Default(), Options{})
}
