package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// option is one flag. The table below also feeds the help, the man page and completion.
type option struct {
	names string // the long name, then its aliases
	value string // what the value is called; empty for a switch
	key   string // the config and Saltfile key that it sets, if any
	help  string // empty for flags that are accepted only so that salt-ssh's command lines work
}

type group struct {
	title   string
	options []option
}

// The flags of these groups mean nothing without SSH.
const (
	loggingIn = "Logging in (a roster entry beats these)"
	onTheHost = "On the host"
)

var groups = []group{
	{"Choosing hosts (a glob on the id by default)", []option{
		{"pcre E", "", "", "TARGET is a regular expression"},
		{"list L", "", "", "TARGET is a list of ids, with commas"},
		{"nodegroup N", "", "", "TARGET is a group of the config, roster or inventory"},
		{"grain G", "", "", "TARGET is KEY:GLOB, on the roster's grains"},
		{"grain-pcre P", "", "", "TARGET is KEY:REGEX, on the roster's grains"},
		{"compound C", "", "", "TARGET is an expression, such as 'N@web and not web3'"},
		{"delimiter", "CHAR", "", "separates the keys of -G and -P, in place of the colon"},
		{"hosts H", "", "", "list the hosts and their addresses"},
		{"shard", "K/N", "", "take share K of N; auto or auto/N reads K from Kubernetes or CI"},
	}},
	{"How to run", []option{
		{"raw r raw-shell", "", "raw_shell", "run a shell command, with no runner"},
		{"local", "", "", "run on this machine, as salt-call --local does"},
		{"id", "ID", "id", "this machine's id, with --local"},
		{"offline", "", "", "never connect; use the roster's grains over the last ones seen"},
		{"max-procs", "N", "ssh_max_procs", "hosts to work on at once"},
		{"batch-size b batch", "N|N%", "", "hosts in a batch; each batch ends before the next starts"},
		{"batch-by", "GRAIN", "", "make a batch of each value of a grain"},
		{"max-fail", "N|N%", "", "start no more hosts once more than this many have failed"},
		{"no-parse", "NAMES", "no_parse", "keep the values of these KEY=VALUE arguments as text"},
	}},
	{"Files", []option{
		{"config-dir c", "DIR", "config_dir", "the folder of master, minion and roster (default /etc/salt)"},
		{"saltfile", "FILE", "", "read default flags from this file (default ./Saltfile)"},
		{"roster-file", "FILE", "roster_file", "the roster (default: beside the config)"},
		{"roster", "KINDS", "roster", "flat, dir, sshconfig, sshknownhosts, ansible or terraform"},
		{"update-roster", "", "ssh_update_roster", "add a host that was named by its address to the roster"},
		{"file-root", "DIR", "", "use this folder as the only file root"},
		{"pillar-root", "DIR", "", "use this folder as the only pillar root"},
	}},
	{loggingIn, []option{
		{"user", "NAME", "ssh_user", "the user to log in as"},
		{"priv", "FILE", "ssh_priv", "the private key"},
		{"priv-passwd", "TEXT", "ssh_priv_passwd", "the key's passphrase"},
		{"passwd", "TEXT", "ssh_passwd", "the password, for login and sudo"},
		{"askpass", "", "ssh_askpass", "ask for the password, once"},
		{"identities-only", "", "ssh_identities_only", "offer no keys from the agent but the named one"},
		{"key-deploy", "", "ssh_key_deploy", "add the public key to each host's authorized_keys"},
		{"ignore-host-keys i", "", "ignore_host_keys", "accept and record the key of a new host"},
		{"no-host-keys", "", "no_host_keys", "neither check nor record host keys"},
		{"ssh-option", "KEY=VALUE", "ssh_options", "an option as for ssh -o; may be repeated"},
		{"remote-port-forwards", "SPECS", "ssh_remote_port_forwards", "forwards as for ssh -R, with commas"},
		{"sudo", "", "ssh_sudo", "run through sudo"},
	}},
	{onTheHost, []option{
		{"wipe w", "", "ssh_wipe", "remove the runner afterwards"},
		{"rand-thin-dir W", "", "rand_thin_dir", "use a new folder for the runner, and remove it afterwards"},
		{"pre-flight", "", "ssh_run_pre_flight", "run ssh_pre_flight even where the runner is in place"},
	}},
	{"Output", []option{
		{"out output", "FORMAT", "output", "highstate, nested, json, yaml, txt, raw, grouped, jsonl, table or quiet"},
		{"static s", "", "static", "print one document for all hosts, at the end"},
		{"state-output state_output", "MODE", "state_output", "full, terse, mixed or changes"},
		{"state-verbose state_verbose", "BOOL", "state_verbose", "False hides the states that changed nothing"},
		{"out-indent output-indent", "N", "output_indent", "the indentation of json and yaml"},
		{"out-file output-file", "FILE", "output_file", "print the results to a file"},
		{"out-file-append output-file-append", "", "output_file_append", "add to that file"},
		{"no-color no-colour", "", "no_color", "never use colour; so does NO_COLOR"},
		{"force-color force-colour", "", "force_color", "use colour even without a terminal"},
		{"report", "FILE", "", "write a .json, .xml (JUnit) or .html report; may be repeated"},
		{"merge-reports", "", "", "merge the JSON reports that are named as arguments"},
		{"log-level l", "LEVEL", "log_level", "quiet, error, warning, info or debug, which shows where the time goes"},
		{"log-file", "FILE", "ssh_log_file", "also log to this file"},
		{"log-file-level", "LEVEL", "log_level_logfile", "the level for that file"},
	}},
	{"Help", []option{
		{"help h", "", "", "show this help"},
		{"version V versions-report", "", "", "show the version"},
		{"man", "", "", "print the man page"},
		{"completion", "SHELL", "", "print the completion script for bash, zsh or fish"},
	}},
	{"", []option{
		{"refresh refresh-cache", "", "refresh_cache", ""},
		{"extra-filerefs", "FILES", "extra_filerefs", ""},
		{"regen-thin t thin", "", "regen_thin", ""},
		{"thin-extra-modules", "NAMES", "thin_extra_mods", ""},
		{"min-extra-modules", "NAMES", "min_extra_mods", ""},
		{"python2-bin", "PATH", "python2_bin", ""},
		{"python3-bin", "PATH", "python3_bin", ""},
		{"scan-ports", "PORTS", "ssh_scan_ports", ""},
		{"scan-timeout", "SECONDS", "ssh_scan_timeout", ""},
		{"jid", "JID", "jid", ""},
		{"verbose v", "", "verbose", ""},
		{"hard-crash", "", "hard_crash", ""},
		{"retcode-passthrough", "", "retcode_passthrough", ""},
	}},
}

func allOptions() []option {
	var all []option
	for _, g := range groups {
		all = append(all, g.options...)
	}
	return all
}

func (o option) spellings() []string { return strings.Fields(o.names) }

func (o option) name() string {
	name, _, _ := strings.Cut(o.names, " ")
	return name
}

func (o option) repeats() bool { return slices.Contains([]string{"ssh-option", "report"}, o.name()) }

func (o option) flag() cli.Flag {
	switch {
	case o.value == "":
		return &cli.BoolFlag{Name: o.name()}
	case o.repeats():
		return &cli.StringSliceFlag{Name: o.name(), KeepSpace: true}
	}
	return &cli.StringFlag{Name: o.name()}
}

func dashed(spelling string) string {
	if len(spelling) == 1 {
		return "-" + spelling
	}
	return "--" + spelling
}
