package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
)

const synopsis = `xssh applies Salt trees to hosts over SSH.

Usage:
  xssh [FLAGS] TARGET FUNCTION [ARG | KEY=VALUE]...
  xssh -r TARGET 'COMMAND'
  xssh --local [--id ID] FUNCTION [ARG | KEY=VALUE]...

Examples:
  xssh '*' test.ping                      see who answers
  xssh '*' state.highstate test=True      see what would change
  xssh -N web state.apply nginx           apply one SLS to a group
  xssh web1 state.explain_top             why a host gets each SLS
  xssh --offline '*' state.check          find faults without connecting
  xssh '*' inventory.status               which hosts have drifted
  xssh --local sys.state_doc file.managed read about a state
`

const exitStatuses = `
Exit status:
  0    every targeted host succeeded
  2    bad usage, config, roster or inventory, or no host matched; nothing was run
  10   inventory.status only: some host has drifted, and none failed
  20   some host failed or was unreachable
  130  interrupted
`

func writeHelp(w io.Writer) {
	fmt.Fprint(w, synopsis)
	for _, g := range groups {
		if g.title == "" {
			continue
		}
		fmt.Fprintf(w, "\n%s:\n", g.title)
		for _, o := range g.options {
			fmt.Fprintf(w, "  %-30s %s\n", o.usage(), o.help)
		}
	}
	fmt.Fprint(w, exitStatuses)
}

// usage returns a flag as the help shows it, such as "-c, --config-dir DIR".
func (o option) usage() string {
	short := ""
	for _, spelling := range o.spellings() {
		if len(spelling) == 1 {
			short = "-" + spelling + ", "
		}
	}
	return strings.TrimSpace(short + "--" + o.name() + " " + o.value)
}

// version is set by the linker in a release build.
var version string

func describeVersion() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("xssh %s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
