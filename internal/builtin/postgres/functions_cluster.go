package postgres

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	main := clusterArgs{Name: "main"}
	module.Register("postgres.cluster_list", module.ReadsHost, clusterListArgs{}, clusterList)
	module.Register("postgres.cluster_exists", module.ReadsHost, main, clusterExists)
	module.Register("postgres.cluster_create", module.ChangesHost, clusterCreateArgs{clusterArgs: main}, clusterCreate, module.Uninterruptible)
	module.Register("postgres.cluster_remove", module.ChangesHost, clusterRemoveArgs{clusterArgs: main}, clusterRemove, module.Uninterruptible)
}

type clusterListArgs struct {
	Verbose bool `arg:"verbose"` // Return a map that has each one's port, status, user, datadir and log.
}

// clusterList returns the clusters, each as VERSION/NAME.
func clusterList(ctx context.Context, _ *module.Env, a clusterListArgs) (any, error) {
	clusters, err := listClusters(ctx)
	byID := new(data.Map)
	for _, cluster := range clusters {
		byID.Set(cluster.id, cluster)
	}
	if a.Verbose {
		return byID, err
	}
	return byID.Keys(), err
}

type clusterArgs struct {
	Version string `arg:"version,required"` // The major version of PostgreSQL.
	Name    string `arg:"name"`             // The cluster.
}

// clusterExists reports whether there is such a cluster.
func clusterExists(ctx context.Context, _ *module.Env, a clusterArgs) (bool, error) {
	found, err := findCluster(ctx, a.Version, a.Name)
	return found != nil, err
}

type clusterCreateArgs struct {
	clusterArgs
	clusterSettings
}

// clusterCreate creates a cluster, and returns what pg_createcluster printed.
func clusterCreate(ctx context.Context, _ *module.Env, a clusterCreateArgs) (*data.Map, error) {
	return toolResult(runTool(ctx, a.command(a.Version, a.Name), a.Version, a.Name))
}

type clusterRemoveArgs struct {
	clusterArgs
	Stop bool `arg:"stop"` // Stop it first, if it is running.
}

// clusterRemove removes a cluster with all its data, and returns what pg_dropcluster printed.
func clusterRemove(ctx context.Context, _ *module.Env, a clusterRemoveArgs) (*data.Map, error) {
	result, err := toolResult(dropCluster(ctx, a.Version, a.Name, a.Stop))
	result.Set("changes", "Removed the cluster "+a.Version+"/"+a.Name)
	return result, err
}

func toolResult(r shell.Result, err error) (*data.Map, error) {
	return data.NewMap("pid", r.Pid, "retcode", r.Code, "stdout", strings.TrimSpace(r.Stdout), "stderr", strings.TrimSpace(r.Stderr)), err
}
