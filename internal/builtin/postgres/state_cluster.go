package postgres

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("postgres_cluster.present", Cluster{}, state.Uninterruptible)
	state.Register("postgres_cluster.absent", NoCluster{}, state.Uninterruptible)
}

// Cluster creates a cluster on Debian or Ubuntu, without starting it. It fails if the cluster exists with another port or folder.
type Cluster struct {
	Name    string `arg:"name,required"`    // The cluster.
	Version string `arg:"version,required"` // The major version of PostgreSQL.
	clusterSettings
}

// Plan implements [state.State].
func (s Cluster) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	id := s.Version + "/" + s.Name
	have, err := findCluster(ctx, s.Version, s.Name)
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case have == nil:
		return oneStep("create the cluster "+id, id, "Present", func(ctx context.Context) error {
			_, err := runTool(ctx, s.command(s.Version, s.Name), s.Version, s.Name)
			return err
		}), nil
	case s.Port != 0 && s.Port != have.Port:
		return state.PendingIf(env.EarlierPending, fmt.Errorf("the cluster %s exists with the port %d, which this state cannot change", id, have.Port))
	case s.DataDir != "" && filepath.Clean(s.DataDir) != filepath.Clean(have.DataDir):
		return state.PendingIf(env.EarlierPending, fmt.Errorf("the cluster %s exists in %s, and this state cannot move it", id, have.DataDir))
	}
	return state.Unchanged("The cluster %s exists", id), nil
}

// NoCluster stops a cluster on Debian or Ubuntu, and removes it with all its data.
type NoCluster struct {
	Name    string `arg:"name,required"`    // The cluster.
	Version string `arg:"version,required"` // The major version of PostgreSQL.
}

// Plan implements [state.State].
func (s NoCluster) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	have, err := findCluster(ctx, s.Version, s.Name)
	return planDrop(env, have, err, "cluster", s.Name, func(ctx context.Context, name string) error {
		_, err := dropCluster(ctx, s.Version, name, true)
		return err
	})
}
