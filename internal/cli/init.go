package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/cli/starter"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

// initSite is xssh --init. It reads no config, since there may be none yet, or another site's.
func (in invocation) initSite() (int, error) {
	dir := "."
	if words := in.flags.words; len(words) > 1 || slices.Contains(words, "") {
		return exitUsage, errors.New("--init takes one folder, or none for the current one")
	} else if len(words) == 1 {
		dir = hostfs.Expand(words[0])
	}
	hosts, err := in.flags.firstHosts()
	if err != nil {
		return exitUsage, err
	}
	names, err := starter.Write(dir, hosts)
	if err != nil {
		return exitUsage, err
	}
	place, task := printable.Line(dir), "put a host of yours in the file roster"
	if dir == "." {
		place = "this folder"
	}
	if hosts != nil {
		task = "look over the hosts in the file roster"
	}
	fmt.Fprintf(in.stdout, `Wrote a site to %s:
  %s

Next, %s, and run these in %[1]s:
  xssh '*' test.ping               # see who answers
  xssh '*' state.apply test=True   # see what would change
  xssh '*' state.apply             # change it
To try it on this machine, with no host: xssh --local state.apply test=True
`, place, strings.Join(names, "\n  "), task)
	return exitOK, nil
}

// firstHosts returns the names in the ssh config, if --roster asks for them.
func (f *flags) firstHosts() (hosts []string, err error) {
	const path = "~/.ssh/config"
	switch kind := f.opts.Text("roster"); {
	case !f.opts.Has("roster") || kind == "flat":
		return nil, nil
	case kind != "sshconfig":
		return nil, fmt.Errorf("--init can take hosts from --roster sshconfig, but not from %q", kind)
	}
	parsed, err := sshconfig.Load(hostfs.Expand(path))
	if err != nil {
		return nil, err
	}
	for _, alias := range parsed.Aliases() {
		hosts = append(hosts, alias.Name)
	}
	if hosts == nil {
		return nil, fmt.Errorf("nothing was written, because no Host line in %s names a host; leave out --roster to get an example roster", path)
	}
	return hosts, nil
}
