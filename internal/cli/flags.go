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
	rollbackOnFail, guardLogin       bool
	stream, shell                    bool
	put, get                         []string // two words for each use
}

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
			{"init", "", &f.init, initMode, "write a small site to DIR, or here; add --roster sshconfig to take its hosts from your ssh config"},
			{"help h", "", &f.help, everyMode, "show this help or, after a function, state or module, its own"},
			{"version V versions-report", "", &f.version, everyMode, "show the version"},
			{"man", "", &f.man, everyMode, "print the man page"},
			{"completion", "SHELL", choice{&f.completion, []string{"bash", "zsh", "fish"}}, everyMode, "print the completion script for bash, zsh or fish"},
		}},
		{"Choose hosts (TARGET is a glob on the id by default)", examples{
			{"xssh 'web*' inventory.show", "see who matches, without connecting"},
		}, []option{
			{"pcre E", "", matcher("pcre"), withTarget, "TARGET is a regular expression"},
			{"list L", "", matcher("list"), withTarget, "TARGET is a list of ids, with commas"},
			{"nodegroup N", "", matcher("nodegroup"), withTarget, "TARGET is a group of the config, roster or inventory"},
			{"grain G", "", matcher("grain"), withTarget, "TARGET is KEY:GLOB, on the roster's grains"},
			{"grain-pcre P", "", matcher("grain_pcre"), withTarget, "TARGET is KEY:REGEX, on the roster's grains"},
			{"compound C", "", matcher("compound"), withTarget, "TARGET is an expression, such as 'N@web and not web3'"},
			{"delimiter", "CHAR", &f.delimiter, withTarget, "what separates the keys of -G and -P, in place of the colon"},
			{"hosts H", "", &f.hosts, sshMode, "list the hosts and their addresses"},
			{"changed-since", "REF", &f.changedSince, withBatches, "take only the hosts whose states or files differ from this git commit"},
			{"shard", "K/N", &f.shard, sshMode | copyMode, "split the hosts into N shares and take share K; auto or auto/N reads K from Kubernetes or CI"},
		}},
		{"Apply states", examples{
			{"xssh '*' state.apply test=True", "see what would change"},
			{"xssh '*' state.apply", "apply what the top file assigns"},
			{"xssh -N web state.apply nginx", "apply one SLS to a group"},
		}, []option{
			{"local", "", &f.local, localMode | runConfigMode | showPlanMode | keyModes, "run on this machine, as salt-call --local does"},
			{"id", "ID", key("id"), jobModes | showPlanMode | keyModes, "this machine's id, with --local"},
			{"max-procs", "N", key("ssh_max_procs"), withBatches | runModes, "how many hosts to work on at once"},
			{"no-parse", "NAMES", key("no_parse"), jobModes | runModes, "keep the values of these KEY=VALUE arguments as text"},
		}},
		{"Check and review a change", examples{
			{"xssh --offline '*' state.check", "find faults without connecting"},
			{"xssh '*' state.diff main", "see how each host differs from a commit"},
			{"xssh '*' inventory.status", "see which hosts have drifted"},
		}, []option{
			{"offline", "", &f.offline, jobModes | runModes, "never connect; use each host's last seen grains, and the roster's"},
			{"strict", "", &f.strict, jobModes | runModes, "let state.check fail on warnings too"},
			{"no-decrypt", "", key("no_decrypt"), jobModes | runModes, "put a placeholder for each secret; only for runs that change nothing"},
			{"save-plan", "FILE", &f.savePlan, jobModes, "save a dry run of states as a plan"},
			{"show-plan", "FILE", &f.showPlan, showPlanMode, "print a saved plan"},
			{"apply-plan", "FILE", &f.applyPlan, jobModes, "apply a saved plan, to the hosts for which it still holds"},
		}},
		{"Roll out", examples{
			{"xssh '*' state.apply -b 1,25% --max-fail 0", "go in batches, and stop at a failure"},
			{"xssh --run state.orchestrate release", "run steps across hosts, in order"},
		}, []option{
			{"run", "", &f.run, runModes, "run a function on the controller, such as state.orchestrate, as salt-run does"},
			{"batch-size b batch", "SIZES", &f.batchSize, withBatches, "hosts in a batch: N, N%, or a list such as 1,10%,50%, whose last size repeats"},
			{"batch-by", "GRAIN[:a,b]", &f.batchBy, withBatches, "make a batch of each value of a grain, in this order"},
			{"batch-wait", "SECONDS", &f.batchWait, withBatches, "pause between batches"},
			{"max-fail", "N|N%", &f.maxFail, withBatches, "start no more hosts once more than this many have failed"},
			{"subset", "N", &f.subset, withBatches, "run on N of the targets, picked at random"},
			{"retry", "FILE", &f.retry, withBatches, "run only where this JSON report says failed, unreachable or skipped"},
			{"timeout", "SECONDS", &f.timeout, withBatches, "fail a host whose run takes longer"},
		}},
		{"Find out what changed, and go back", examples{
			{"xssh --run jobs.list_jobs", "list the past runs"},
			{"xssh web1 file.blame /etc/motd", "see which run last changed a file"},
			{"xssh web1 state.rollback", "undo the last run that was --undoable"},
		}, []option{
			{"undoable", "", key("undoable"), jobModes | runStatesMode, "keep on each host what the run replaces, for state.rollback"},
			{"rollback-on-fail", "", &f.rollbackOnFail, jobModes, "as --undoable, and roll a host back at once if a state fails on it"},
			{"guard-login", "", &f.guardLogin, jobModes, "as --undoable, and roll a host back if a new login fails after the run"},
		}},
		{"Run commands and copy files", examples{
			{"xssh '*' cmd.run 'df -h /' --out=grouped", "group the hosts by their answers"},
		}, []option{
			{"raw r raw-shell", "", key("raw_shell"), sshMode, "run a shell command, without uploading the runner"},
			{"stream", "", &f.stream, jobModes, "print the lines of -r or cmd.* as they come, each after its host's id"},
			{"put", "LOCAL REMOTE", &f.put, copyMode, "copy a file or folder to the hosts"},
			{"get", "REMOTE DIR", &f.get, copyMode, "copy a file or folder from the hosts, into DIR/ID/"},
			{"ssh", "", &f.shell, shellMode, "open a shell on the one host that TARGET names"},
		}},
		{"Keep secrets", examples{
			{"xssh --encrypt db:password", "type a secret, and get it as pillar data"},
		}, []option{
			{"encrypt", "KEY:PATH", &f.encrypt, encryptMode, "encrypt stdin for the config's recipients, and print it as that pillar key"},
			{"rekey", "", &f.rekey, rekeyMode, "encrypt the secrets in the pillar roots again, for the config's recipients"},
		}},
		{"Debug a run", examples{
			{"xssh web1 state.explain_top", "see why a host gets each SLS"},
			{"xssh web1 pillar.explain app:port", "see which file set a pillar key"},
			{"xssh web1 state.apply -l debug", "see the commands that run on the host"},
		}, []option{
			{"log-level l", "LEVEL", key("log_level", "quiet", "error", "warning", "info", "debug"), withSite | keyModes, "quiet, error, warning, info or debug, which shows the commands run on each host and where the time goes"},
			{"log-file", "FILE", key("ssh_log_file"), withBatches | runModes | shellMode, "also log to this file"},
			{"log-file-level", "LEVEL", key("log_level_logfile"), withBatches | runModes | shellMode, "the log level of --log-file"},
		}},
		{"Print and report results", nil, []option{
			{"out output", "FORMAT", key("output", output.Formats()...), withResults, "print results as " + oneOf(output.Formats())},
			{"static s", "", key("static"), withResults, "print one document for all hosts, at the end"},
			{"state-output state_output", "MODE", key("state_output", "full", "terse", "mixed", "changes"), withResults, "how much to show of each state: full, terse, mixed or changes"},
			{"state-verbose state_verbose", "BOOL", key("state_verbose", "True", "False"), withResults, "False hides the states that changed nothing"},
			{"out-indent output-indent", "N", key("output_indent"), withResults, "the indentation of json and yaml"},
			{"out-file output-file", "FILE", key("output_file"), withResults, "print the results to a file"},
			{"out-file-append output-file-append", "", key("output_file_append"), withResults, "append to the file of --out-file"},
			{"no-color no-colour", "", key("no_color"), everyMode, "never use colour; setting NO_COLOR does the same"},
			{"force-color force-colour", "", key("force_color"), withResults, "use colour even without a terminal"},
			{"report", "FILE", &f.reports, withResults | mergeMode, "write a .json, .xml (JUnit), .html or .md report; may be repeated"},
			{"merge-reports", "", &f.mergeReports, mergeMode, "merge the JSON reports that are named as arguments"},
		}},
		{"Say where the site is", nil, []option{
			{"config-dir c", "DIR", key("config_dir"), withSite | keyModes, "the folder of master, minion and roster (default /etc/salt)"},
			{"saltfile", "FILE", &f.saltfile, withSite | keyModes, "read default flags from this file (default ./Saltfile, or one further up)"},
			{"roster-file", "FILE", key("roster_file"), withSite, "the roster (default: beside the config)"},
			{"roster", "KINDS", key("roster", "flat", "dir", "sshconfig", "sshknownhosts", "ansible", "terraform"), withSite | initMode, "the kind of roster: flat, dir, sshconfig, sshknownhosts, ansible or terraform"},
			{"update-roster", "", key("ssh_update_roster"), withSite, "add a host that was named by its address to the roster"},
			{"file-root", "DIR", &f.fileRoot, withSite, "use this folder as the only file root"},
			{"pillar-root", "DIR", &f.pillarRoot, withSite | keyModes, "use this folder as the only pillar root"},
			{"salt-python", "FILE", key("salt_python"), withSite, "borrow the modules that xssh lacks from the Salt that this Python has"},
		}},
		{"Log in (a host's roster entry overrides these)", nil, []option{
			{"user", "NAME", key("ssh_user"), withLogin, "the user to log in as"},
			{"port", "N", key("ssh_port"), withLogin, "the port to connect to"},
			{"priv", "FILE", key("ssh_priv"), withLogin, "the private key"},
			{"priv-passwd", "TEXT", key("ssh_priv_passwd"), withLogin, "the key's passphrase"},
			{"passwd", "TEXT", key("ssh_passwd"), withLogin, "the password, for login and sudo"},
			{"askpass", "", key("ssh_askpass"), withLogin, "ask for the password, once"},
			{"identities-only", "", key("ssh_identities_only"), withLogin, "offer no keys from the agent but the named one"},
			{"key-deploy", "", key("ssh_key_deploy"), withLogin, "add the public key to each host's authorized_keys"},
			{"ignore-host-keys i", "", key("ignore_host_keys"), withLogin, "accept and record the key of a new host"},
			{"no-host-keys", "", key("no_host_keys"), withLogin, "neither check nor record host keys"},
			{"ssh-option", "KEY=VALUE", listKey("ssh_options"), withLogin, "an option as for ssh -o; may be repeated"},
			{"remote-port-forwards", "SPECS", key("ssh_remote_port_forwards"), withLogin, "forwards as for ssh -R, with commas"},
			{"sudo", "", key("ssh_sudo"), withLogin, "run through sudo"},
		}},
		{"Manage the runner, the program that xssh uploads to each host", nil, []option{
			{"wipe w", "", key("ssh_wipe"), withLogin &^ shellMode, "remove the runner from the host afterwards"},
			{"rand-thin-dir W", "", key("rand_thin_dir"), withLogin &^ shellMode, "use a new folder for the runner, and remove it afterwards"},
			{"pre-flight", "", key("ssh_run_pre_flight"), withLogin &^ shellMode, "run ssh_pre_flight even where the runner is in place"},
		}},
		{"", nil, []option{
			{"refresh refresh-cache", "", key("refresh_cache"), withSite, ""},
			{"extra-filerefs", "FILES", key("extra_filerefs"), withSite, ""},
			{"regen-thin t thin", "", key("regen_thin"), withSite, ""},
			{"thin-extra-modules", "NAMES", key("thin_extra_mods"), withSite, ""},
			{"min-extra-modules", "NAMES", key("min_extra_mods"), withSite, ""},
			{"python2-bin", "PATH", key("python2_bin"), withSite, ""},
			{"python3-bin", "PATH", key("python3_bin"), withSite, ""},
			{"scan-ports", "PORTS", key("ssh_scan_ports"), withSite, ""},
			{"scan-timeout", "SECONDS", key("ssh_scan_timeout"), withSite, ""},
			{"jid", "JID", key("jid"), withSite, ""},
			{"verbose v", "", key("verbose"), withSite, ""},
			{"hard-crash", "", key("hard_crash"), withSite, ""},
			{"retcode-passthrough", "", key("retcode_passthrough"), withSite, ""},
		}},
	}
}
