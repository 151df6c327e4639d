package e2e

import (
	"strings"
	"testing"
)

// The drift how-to leaves the host in sync, which is where the incident begins.
func TestTheHowTosOnDriftAndOnAnIncident(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"web1"}, map[string]string{
		"Saltfile": "salt-ssh: {config_dir: etc}", ".gitignore": "/var\n/home\n/bin\n/*.html\n/*.xml\n",
		"salt/top.sls": "base: {'*': [app]}",
		"salt/app.sls": `app-config:
  file.managed: [name: /srv/app/app.conf, contents: workers=4, makedirs: True]
motd:
  file.managed: [name: /srv/motd, contents: hello]
reload:
  cmd.wait: [name: cp /srv/app/app.conf /srv/app/loaded, watch: [file: app-config]]
`})
	s.asNewUser(`git init -q; git add -A; git commit -qm first
xssh web1 state.highstate >/dev/null
xssh -r web1 'echo debug=1 >> /srv/app/app.conf'
sed -i s/hello/welcome/ salt/app.sls; git commit -qam motd
`+strings.Join(shellBlocks(t, "../docs/how-to/find-drift.md"), ""),
		"web1  drifted      app-config, motd, reload (host_edited: app-config) (tree_moved_on: motd)", "-debug=1", "edited_since:\n        True", "1 in_sync")

	s.asNewUser("sed -i s/workers=4/workers=0/ salt/app.sls; git commit -qam bad; xssh web1 state.highstate --undoable")
	bad := strings.TrimSpace(s.run("git", "rev-parse", "HEAD").stdout)
	blocks := shellBlocks(t, "../docs/how-to/incident.md")
	last := len(blocks) - 1
	s.asNewUser(strings.Join(blocks[:last], "")+`
xssh -r web1 'echo loaded: $(cat /srv/app/loaded)'
xssh web1 file.blame /srv/app/app.conf --out=json | grep -c -e '"function": "state.rollback"' -e '"edited_since": false' | sed 's/^/blamed: /'
xssh --run jobs.list_jobs search_function=state.rollback --out=json | grep -c Function | sed 's/^/rollbacks: /'
`+blocks[last],
		"+workers=0", "commit:\n        "+bad, "app.sls:1", "edited_since:\n        False", "loaded: workers=4", "blamed: 2", "rollbacks: 1", "1 in_sync")
}
