package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/test/sshtest"
)

// startHosts also writes the roster, the key and the known_hosts that reach them.
func startHosts(dir string) (stop func(), err error) {
	var servers []*sshtest.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close() // the demo is over either way
		}
	}
	key := sshtest.NewKey()
	var roster, knownHosts string
	for _, id := range []string{"web1", "web2", "db1"} {
		home := filepath.Join(dir, id)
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
			id, server.Host, server.Port, dir+"/key", "UserKnownHostsFile="+dir+"/known_hosts", strings.TrimRight(id, "12"), home+"/srv")
	}
	for name, text := range map[string]string{"roster": roster, "known_hosts": knownHosts} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return stop, err
		}
	}
	return stop, key.Save(dir + "/key")
}
