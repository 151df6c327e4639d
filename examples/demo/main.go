// Command demo starts three SSH hosts on loopback and applies examples/fleet
// to them, below a temporary folder. Run it from the root of the repository:
//
//	go run ./examples/demo
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/cli"
	"github.com/xssh/xssh/internal/test/sshtest"
)

func main() {
	if err := demo("examples/fleet", os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func demo(tree string, out io.Writer) error {
	if _, err := os.Stat(tree); err != nil {
		return fmt.Errorf("run the demo from the root of the repository: %w", err)
	}
	folder, err := os.MkdirTemp("", "xssh-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	stop, err := startHosts(folder)
	defer stop()
	if err != nil {
		return err
	}
	config := fmt.Sprintf("cachedir: %q\nfile_roots: {base: [%q]}\npillar_roots: {base: [%q]}\n", folder+"/cache", tree+"/salt", tree+"/pillar")
	if err := os.WriteFile(folder+"/master", []byte(config), 0o600); err != nil {
		return err
	}

	xssh := func(comment string, wantStatus int, args ...string) {
		if err != nil {
			return
		}
		fmt.Fprintf(out, "\n# %s\n$ xssh %s\n", comment, strings.ReplaceAll(strings.Join(args, " "), "*", "'*'"))
		if status := cli.Main(append(args, "-c", folder), out, out); status != wantStatus {
			err = fmt.Errorf("xssh exited with status %d", status)
		}
	}
	xssh("Who answers? The first run ever also builds the runner, which takes a moment.", 0, "*", "test.ping")
	xssh("Why does web1 get its states?", 0, "web1", "state.explain_top")
	xssh("Apply them all.", 0, "*", "state.highstate", "--state-output=terse")
	if err == nil {
		err = os.WriteFile(folder+"/web2/srv/sites/shop.conf", []byte("name shop;\nlisten 9999;\n"), 0o644)
	}
	xssh("Someone has edited a file on web2.", 10, "*", "inventory.status")
	xssh("Mend it.", 0, "web2", "state.highstate", "--state-output=changes")
	return err
}

// startHosts also writes the roster, the key and the known_hosts that reach them.
func startHosts(folder string) (stop func(), err error) {
	var servers []*sshtest.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close() // the demo is over either way
		}
	}
	key := sshtest.NewKey()
	var roster, knownHosts string
	for _, id := range []string{"web1", "web2", "db1"} {
		home := filepath.Join(folder, id)
		if err := os.Mkdir(home, 0o700); err != nil {
			return stop, err
		}
		server, err := sshtest.Start(sshtest.Options{Home: home, Keys: []ssh.PublicKey{key.PublicKey()}})
		if err != nil {
			return stop, err
		}
		servers = append(servers, server)
		knownHosts += server.KnownHostsLine()
		roster += fmt.Sprintf("%s: {host: %s, port: %d, priv: %q, ssh_options: [%q], groups: [%s], grains: {root: %q}}\n",
			id, server.Host, server.Port, folder+"/key", "UserKnownHostsFile="+folder+"/known_hosts", strings.TrimRight(id, "12"), home+"/srv")
	}
	for name, text := range map[string]string{"roster": roster, "known_hosts": knownHosts} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return stop, err
		}
	}
	return stop, key.Save(folder + "/key")
}
