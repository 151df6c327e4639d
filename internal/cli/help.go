package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"
)

const purpose = "apply Salt trees to hosts over SSH"

var usages = []string{
	"xssh [FLAGS] TARGET FUNCTION [ARG | KEY=VALUE]...",
	"xssh -r TARGET 'COMMAND'",
	"xssh TARGET --put LOCAL REMOTE | --get REMOTE DIR | --ssh",
	"xssh --init [DIR]",
	"xssh --encrypt KEY:PATH | --rekey",
	"xssh --local [--id ID] FUNCTION [ARG | KEY=VALUE]...",
	"xssh --run FUNCTION [ARG | KEY=VALUE]...",
}

// section is a titled list of terms and what they mean.
type section struct {
	title string
	rows  [][2]string
}

func helpSections() []section {
	sections := []section{{"Examples", [][2]string{
		{"xssh '*' test.ping", "see who answers"},
		{"xssh '*' state.highstate test=True", "see what would change"},
		{"xssh -N web state.apply nginx", "apply one SLS to a group"},
		{"xssh '*' state.apply -b 10% --max-fail 0", "roll out, and stop at a failure"},
		{"xssh --run state.orchestrate release", "run steps across hosts, in order"},
		{"xssh web1 state.explain_top", "see why a host gets each SLS"},
		{"xssh --offline '*' state.check", "find faults without connecting"},
		{"xssh '*' inventory.status", "see which hosts have drifted"},
		{"xssh --local sys.state_doc file.managed", "read about a state"},
	}}}
	for _, g := range new(flags).groups() {
		s := section{title: g.title}
		for _, o := range g.options {
			s.rows = append(s.rows, [2]string{o.usage(), o.help})
		}
		if g.title != "" {
			sections = append(sections, s)
		}
	}
	return append(sections, section{"Exit status", [][2]string{
		{"0", "every targeted host succeeded"},
		{"2", "bad usage, config, roster or inventory, or no host matched; nothing ran"},
		{"10", "inventory.status and state.diff only: some host has drifted or differs, and none failed"},
		{"20", "some host failed or was unreachable"},
		{"130", "interrupted"},
	}})
}

func writeHelp(w io.Writer) {
	fmt.Fprintf(w, "xssh: %s\n\nUsage:\n  %s\n", purpose, strings.Join(usages, "\n  "))
	for _, s := range helpSections() {
		fmt.Fprintf(w, "\n%s:\n", s.title)
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range s.rows {
			fmt.Fprintf(table, "  %s\t%s\n", row[0], row[1])
		}
		_ = table.Flush() // as with the lines around it, there is nowhere to report a failure
	}
}

func writeManPage(w io.Writer) {
	roff := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`)
	fmt.Fprintf(w, ".TH XSSH 1\n.SH NAME\nxssh \\- %s\n.SH SYNOPSIS\n.nf\n%s\n.fi\n", purpose, roff.Replace(strings.Join(usages, "\n")))
	fmt.Fprint(w, `.SH DESCRIPTION
xssh reads the Saltfile, config, roster, state tree and pillar tree of salt\-ssh, and runs a function on the
hosts that TARGET picks. Hosts need only SSH and sh. Flags may stand anywhere.
Results go to standard output; progress, warnings and the roll call go to standard error.
`)
	for _, s := range helpSections() {
		fmt.Fprintf(w, ".SH \"%s\"\n", strings.ToUpper(s.title))
		for _, row := range s.rows {
			fmt.Fprintf(w, ".TP\n\\fB%s\\fR\n\\&%s\n", roff.Replace(row[0]), roff.Replace(row[1]))
		}
	}
	fmt.Fprint(w, ".SH \"SEE ALSO\"\nThe manual, in /usr/share/doc/xssh/docs.\n")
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
