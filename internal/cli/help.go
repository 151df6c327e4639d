package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/xssh/xssh/internal/cli/output"
)

const purpose = "apply Salt trees to hosts over SSH"

// helpWidth is the most columns that a line of help takes.
const helpWidth = 100

var usages = []string{
	"xssh [FLAGS] TARGET FUNCTION [ARG | KEY=VALUE]...",
	"xssh --local [--id ID] FUNCTION [ARG | KEY=VALUE]...",
	"xssh --run FUNCTION [ARG | KEY=VALUE]...",
	"xssh -r TARGET 'COMMAND'",
	"xssh TARGET --put LOCAL REMOTE | --get REMOTE DIR | --ssh",
	"xssh --encrypt KEY:PATH | --rekey",
	"xssh --init [DIR]",
	"xssh [TARGET | --run] FUNCTION --help",
}

// section is a task: command lines for it, and then terms. Each stands beside what it means.
type section struct {
	title          string
	examples, rows [][2]string
}

func helpSections() (sections []section) {
	for _, g := range new(flags).groups() {
		s := section{title: g.title, examples: g.examples}
		for _, o := range g.options {
			s.rows = append(s.rows, [2]string{o.usage(), o.help})
		}
		if g.title != "" {
			sections = append(sections, s)
		}
	}
	return append(sections, section{title: "Exit status", rows: [][2]string{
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
		for _, example := range s.examples {
			fmt.Fprintf(w, "  $ %-48s  # %s\n", example[0], example[1])
		}
		writeRows(w, s.rows)
	}
}

// writeRows prints terms beside their meanings, which it wraps.
func writeRows(w io.Writer, rows [][2]string) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	indent := strings.Repeat(" ", width+4)
	for _, row := range rows {
		fmt.Fprintf(w, "  %-*s  %s\n", width, row[0], strings.Join(output.Wrap(row[1], helpWidth-len(indent)), "\n"+indent))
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
		for _, example := range s.examples {
			fmt.Fprintf(w, ".TP\n$ %s\n\\&%s\n", roff.Replace(example[0]), roff.Replace(example[1]))
		}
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
