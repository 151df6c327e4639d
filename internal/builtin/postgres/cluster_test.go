package postgres

import (
	"path/filepath"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestClusters(t *testing.T) {
	testkit.NeedProgram(t, "pg_createcluster")
	if !testkit.Isolate(t, "/etc/postgresql/", "/var/lib/postgresql/", "/var/log/postgresql/", "/run/") {
		return
	}
	version := filepath.Base(testkit.Must(filepath.Glob("/usr/lib/postgresql/*"))[0])
	h, id := statetest.New(t), version+"/shop"
	shop := []any{"name", "shop", "version", version}
	got := h.Converge("postgres_cluster.present", append(shop, "port", 5440, "locale", "C", "encoding", "LATIN1", "datadir", "/var/lib/postgresql/shop/", "data_checksums", true, "wal_segsize", 1)...)
	if got.Changes.Text(id) != "Present" {
		t.Errorf("the changes are %s", got.Changes)
	}
	testkit.WantOutput(t, "/usr/lib/postgresql/"+version+"/bin/pg_controldata /var/lib/postgresql/shop | awk '/per WAL segment|checksum version/ {print $NF}'", "1048576\n1")
	h.Fails("exists with the port 5440", "postgres_cluster.present", append(shop, "port", 5441)...)
	h.Fails("cannot move it", "postgres_cluster.present", append(shop, "datadir", "/srv")...)
	h.Fails("invalid version", "postgres_cluster.present", "name", "x", "version", "1")
	moduletest.Check(t, []moduletest.Case{
		{Function: "postgres.cluster_list", Want: "['" + id + "']"},
		{Function: "postgres.cluster_exists", Args: arg.Of(version, "shop"), Want: "True"},
		{Function: "postgres.cluster_exists", Args: arg.Of(version), Want: "False"},
		{Function: "postgres.cluster_create", Args: arg.Of(version, "shop"), WantErr: "already exists"},
		{Function: "postgres.cluster_remove", Args: arg.Of(version), WantErr: "does not exist"},
	})
	h.Converge("postgres_cluster.absent", shop...)
	testkit.WantOutput(t, "ls /var/lib/postgresql", "")
}
