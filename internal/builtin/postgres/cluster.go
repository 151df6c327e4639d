package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// clusterInfo is a line of pg_lsclusters.
type clusterInfo struct {
	id      string // version/name
	Port    int    `data:"port"`
	Status  string `data:"status"`
	User    string `data:"user"`
	DataDir string `data:"datadir"`
	Log     string `data:"log"`
}

func listClusters(ctx context.Context) (clusters []clusterInfo, err error) {
	if shell.Which("pg_lsclusters") == "" {
		return nil, state.Lacks("pg_lsclusters is not installed; it comes with Debian's postgresql-common")
	}
	out, err := shell.Output(ctx, "pg_lsclusters", "--no-header")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		if len(words) < 7 {
			return nil, fmt.Errorf("cannot read this line of pg_lsclusters: %s", strings.TrimSpace(line))
		}
		port, _ := strconv.Atoi(words[2])
		last := len(words) - 1
		clusters = append(clusters, clusterInfo{words[0] + "/" + words[1], port, words[3], words[4], strings.Join(words[5:last], " "), words[last]})
	}
	return clusters, nil
}

// findCluster returns nil if there is no such cluster.
func findCluster(ctx context.Context, version, name string) (*clusterInfo, error) {
	clusters, err := listClusters(ctx)
	for _, cluster := range clusters {
		if cluster.id == version+"/"+name {
			return &cluster, nil
		}
	}
	return nil, err
}

// clusterSettings is what a new cluster is made with.
type clusterSettings struct {
	Port        int    `arg:"port"`               // The port; the next free one unless given.
	Locale      string `arg:"locale"`             // The locale of a new cluster; C unless given.
	Encoding    string `arg:"encoding"`           // The encoding of a new cluster.
	DataDir     string `arg:"datadir"`            // The folder for its data.
	GroupAccess bool   `arg:"allow_group_access"` // Let the owner's group read a new cluster's files.
	Checksums   bool   `arg:"data_checksums"`     // Give a new cluster's pages checksums.
	WALSize     int    `arg:"wal_segsize"`        // The size of a new cluster's WAL segments, in megabytes.
}

func (s clusterSettings) command(version, name string) shell.Command {
	argv := []string{"pg_createcluster"}
	option := func(given bool, text string) {
		if given {
			argv = append(argv, text)
		}
	}
	option(s.Port != 0, "--port="+strconv.Itoa(s.Port))
	option(s.Locale != "", "--locale="+s.Locale)
	option(s.Encoding != "", "--encoding="+s.Encoding)
	option(s.DataDir != "", "--datadir="+s.DataDir)
	argv = append(argv, version, name, "--")
	option(s.GroupAccess, "--allow-group-access")
	option(s.Checksums, "--data-checksums")
	option(s.WALSize != 0, "--wal-segsize="+strconv.Itoa(s.WALSize))
	return shell.Command{Argv: argv, Dir: "/"}
}

// runTool runs in the C locale, as Salt does, so that a new cluster does not depend on the locale of whoever logs in.
func runTool(ctx context.Context, command shell.Command, version, name string) (shell.Result, error) {
	if err := shell.CheckOperands("the cluster's version or name", version, name); err != nil {
		return shell.Result{}, err
	}
	command.Env = []string{"LC_ALL=C"}
	result, err := command.Run(ctx)
	if err == nil && result.Code != 0 {
		err = &shell.ExitError{Program: command.Argv[0], Result: result}
	}
	return result, err
}

func dropCluster(ctx context.Context, version, name string, stop bool) (shell.Result, error) {
	argv := []string{"pg_dropcluster", version, name}
	if stop {
		argv = append(argv, "--stop")
	}
	return runTool(ctx, shell.Command{Argv: argv, Dir: "/"}, version, name)
}
