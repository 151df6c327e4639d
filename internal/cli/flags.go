package cli

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/output"
)

// flags is what the command line says.
type flags struct {
	words    []string // all but the flags
	given    []option
	opts     data.Map // the config keys that flags set
	matchers []matcher
	rolloutFlags
	undoFlags
	dailyFlags

	run, init                        bool
	local, offline, hosts, strict    bool
	help, version, man, mergeReports bool
	changedSince, delimiter, shard   arg.Opt[string]
	saltfile, fileRoot, pillarRoot   arg.Opt[string]
	completion                       arg.Opt[string]
	encrypt                          arg.Opt[string]
	rekey                            bool
	savePlan, applyPlan, showPlan    arg.Opt[string]
	reports                          []string
}

// The flags of these groups mean nothing without SSH.
const (
	loggingIn = "Log in (a host's roster entry overrides these)"
	onTheHost = "Manage the runner, the program that xssh uploads to each host"
)

const theSite = "Say where the site is"

// groups is the table of flags. It also feeds the help, the man page and completion.
func (f *flags) groups() []group {
	return []group{
		{"Get started", examples{
			{"xssh --init site", "write a small working site"},
			{"xssh '*' test.ping", "see who answers"},
			{"xssh '*' state.apply --help", "read about a function"},
			{"xssh file.managed --help", "read about a state"},
			{"xssh pkg --help", "list the functions and states of a module"},
		}, []option{
			{"init", "", &f.init, "write a small site to DIR, or here; add --roster sshconfig to take its hosts from your ssh config"},
			{"help h", "", &f.help, "show this help or, after a function, state or module, its own"},
			{"version V versions-report", "", &f.version, "show the version"},
			{"man", "", &f.man, "print the man page"},
			{"completion", "SHELL", choice{&f.completion, []string{"bash", "zsh", "fish"}}, "print the completion script for bash, zsh or fish"},
		}},
		{"Choose hosts (TARGET is a glob on the id by default)", examples{
			{"xssh 'web*' inventory.show", "see who matches, without connecting"},
		}, []option{
			{"pcre E", "", matcher("pcre"), "TARGET is a regular expression"},
			{"list L", "", matcher("list"), "TARGET is a list of ids, with commas"},
			{"nodegroup N", "", matcher("nodegroup"), "TARGET is a group of the config, roster or inventory"},
			{"grain G", "", matcher("grain"), "TARGET is KEY:GLOB, on the roster's grains"},
			{"grain-pcre P", "", matcher("grain_pcre"), "TARGET is KEY:REGEX, on the roster's grains"},
			{"compound C", "", matcher("compound"), "TARGET is an expression, such as 'N@web and not web3'"},
			{"delimiter", "CHAR", &f.delimiter, "what separates the keys of -G and -P, in place of the colon"},
			{"hosts H", "", &f.hosts, "list the hosts and their addresses"},
			{"changed-since", "REF", &f.changedSince, "take only the hosts whose states or files differ from this git commit"},
			{"shard", "K/N", &f.shard, "split the hosts into N shares and take share K; auto or auto/N reads K from Kubernetes or CI"},
		}},
		{"Apply states", examples{
			{"xssh '*' state.apply test=True", "see what would change"},
			{"xssh '*' state.apply", "apply what the top file assigns"},
			{"xssh -N web state.apply nginx", "apply one SLS to a group"},
		}, []option{
			{"local", "", &f.local, "run on this machine, as salt-call --local does"},
			{"id", "ID", key("id"), "this machine's id, with --local"},
			{"max-procs", "N", key("ssh_max_procs"), "how many hosts to work on at once"},
			{"no-parse", "NAMES", key("no_parse"), "keep the values of these KEY=VALUE arguments as text"},
		}},
		{"Check and review a change", examples{
			{"xssh --offline '*' state.check", "find faults without connecting"},
			{"xssh '*' state.diff main", "see how each host differs from a commit"},
			{"xssh '*' inventory.status", "see which hosts have drifted"},
		}, []option{
			{"offline", "", &f.offline, "never connect; use each host's last seen grains, and the roster's"},
			{"strict", "", &f.strict, "let state.check fail on warnings too"},
			{"no-decrypt", "", key("no_decrypt"), "put a placeholder for each secret; only for runs that change nothing"},
			{"save-plan", "FILE", &f.savePlan, "save a dry run of states as a plan"},
			{"show-plan", "FILE", &f.showPlan, "print a saved plan"},
			{"apply-plan", "FILE", &f.applyPlan, "apply a saved plan, to the hosts for which it still holds"},
		}},
		f.rolloutGroup(),
		f.undoGroup(),
		f.dailyGroup(),
		{"Keep secrets", examples{
			{"xssh --encrypt db:password", "type a secret, and get it as pillar data"},
		}, []option{
			{"encrypt", "KEY:PATH", &f.encrypt, "encrypt stdin for the config's recipients, and print it as that pillar key"},
			{"rekey", "", &f.rekey, "encrypt the secrets in the pillar roots again, for the config's recipients"},
		}},
		{"Debug a run", examples{
			{"xssh web1 state.explain_top", "see why a host gets each SLS"},
			{"xssh web1 pillar.explain app:port", "see which file set a pillar key"},
			{"xssh web1 state.apply -l debug", "see the commands that run on the host"},
		}, []option{
			{"log-level l", "LEVEL", key("log_level", "quiet", "error", "warning", "info", "debug"), "quiet, error, warning, info or debug, which shows the commands run on each host and where the time goes"},
			{"log-file", "FILE", key("ssh_log_file"), "also log to this file"},
			{"log-file-level", "LEVEL", key("log_level_logfile"), "the log level of --log-file"},
		}},
		{"Print and report results", nil, []option{
			{"out output", "FORMAT", key("output", output.Formats()...), "print results as " + oneOf(output.Formats())},
			{"static s", "", key("static"), "print one document for all hosts, at the end"},
			{"state-output state_output", "MODE", key("state_output", "full", "terse", "mixed", "changes"), "how much to show of each state: full, terse, mixed or changes"},
			{"state-verbose state_verbose", "BOOL", key("state_verbose", "True", "False"), "False hides the states that changed nothing"},
			{"out-indent output-indent", "N", key("output_indent"), "the indentation of json and yaml"},
			{"out-file output-file", "FILE", key("output_file"), "print the results to a file"},
			{"out-file-append output-file-append", "", key("output_file_append"), "append to the file of --out-file"},
			{"no-color no-colour", "", key("no_color"), "never use colour; setting NO_COLOR does the same"},
			{"force-color force-colour", "", key("force_color"), "use colour even without a terminal"},
			{"report", "FILE", &f.reports, "write a .json, .xml (JUnit), .html or .md report; may be repeated"},
			{"merge-reports", "", &f.mergeReports, "merge the JSON reports that are named as arguments"},
		}},
		{theSite, nil, []option{
			{"config-dir c", "DIR", key("config_dir"), "the folder of master, minion and roster (default /etc/salt)"},
			{"saltfile", "FILE", &f.saltfile, "read default flags from this file (default ./Saltfile, or one further up)"},
			{"roster-file", "FILE", key("roster_file"), "the roster (default: beside the config)"},
			{"roster", "KINDS", key("roster", "flat", "dir", "sshconfig", "sshknownhosts", "ansible", "terraform"), "the kind of roster: flat, dir, sshconfig, sshknownhosts, ansible or terraform"},
			{"update-roster", "", key("ssh_update_roster"), "add a host that was named by its address to the roster"},
			{"file-root", "DIR", &f.fileRoot, "use this folder as the only file root"},
			{"pillar-root", "DIR", &f.pillarRoot, "use this folder as the only pillar root"},
			{"salt-python", "FILE", key("salt_python"), "borrow the modules that xssh lacks from the Salt that this Python has"},
		}},
		{loggingIn, nil, []option{
			{"user", "NAME", key("ssh_user"), "the user to log in as"},
			{"port", "N", key("ssh_port"), "the port to connect to"},
			{"priv", "FILE", key("ssh_priv"), "the private key"},
			{"priv-passwd", "TEXT", key("ssh_priv_passwd"), "the key's passphrase"},
			{"passwd", "TEXT", key("ssh_passwd"), "the password, for login and sudo"},
			{"askpass", "", key("ssh_askpass"), "ask for the password, once"},
			{"identities-only", "", key("ssh_identities_only"), "offer no keys from the agent but the named one"},
			{"key-deploy", "", key("ssh_key_deploy"), "add the public key to each host's authorized_keys"},
			{"ignore-host-keys i", "", key("ignore_host_keys"), "accept and record the key of a new host"},
			{"no-host-keys", "", key("no_host_keys"), "neither check nor record host keys"},
			{"ssh-option", "KEY=VALUE", listKey("ssh_options"), "an option as for ssh -o; may be repeated"},
			{"remote-port-forwards", "SPECS", key("ssh_remote_port_forwards"), "forwards as for ssh -R, with commas"},
			{"sudo", "", key("ssh_sudo"), "run through sudo"},
		}},
		{onTheHost, nil, []option{
			{"wipe w", "", key("ssh_wipe"), "remove the runner from the host afterwards"},
			{"rand-thin-dir W", "", key("rand_thin_dir"), "use a new folder for the runner, and remove it afterwards"},
			{"pre-flight", "", key("ssh_run_pre_flight"), "run ssh_pre_flight even where the runner is in place"},
		}},
		{"", nil, []option{
			{"refresh refresh-cache", "", key("refresh_cache"), ""},
			{"extra-filerefs", "FILES", key("extra_filerefs"), ""},
			{"regen-thin t thin", "", key("regen_thin"), ""},
			{"thin-extra-modules", "NAMES", key("thin_extra_mods"), ""},
			{"min-extra-modules", "NAMES", key("min_extra_mods"), ""},
			{"python2-bin", "PATH", key("python2_bin"), ""},
			{"python3-bin", "PATH", key("python3_bin"), ""},
			{"scan-ports", "PORTS", key("ssh_scan_ports"), ""},
			{"scan-timeout", "SECONDS", key("ssh_scan_timeout"), ""},
			{"jid", "JID", key("jid"), ""},
			{"verbose v", "", key("verbose"), ""},
			{"hard-crash", "", key("hard_crash"), ""},
			{"retcode-passthrough", "", key("retcode_passthrough"), ""},
		}},
	}
}
