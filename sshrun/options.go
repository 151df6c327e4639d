package sshrun

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

// What becomes of each of ssh's options. docs/reference/ssh.md has the same lists.
var (
	honouredOptions = []string{
		"addressfamily", "bindaddress", "canonicaldomains", "canonicalizefallbacklocal", "canonicalizehostname",
		"canonicalizemaxdots", "casignaturealgorithms", "certificatefile", "ciphers", "clearallforwardings",
		"connectionattempts", "connecttimeout", "exitonforwardfailure", "forwardagent", "globalknownhostsfile",
		"hashknownhosts", "hostkeyalgorithms", "hostkeyalias", "hostname", "identitiesonly", "identityagent",
		"identityfile", "ignoreunknown", "kbdinteractiveauthentication", "kexalgorithms", "knownhostscommand", "macs",
		"nohostauthenticationforlocalhost", "passwordauthentication", "port", "preferredauthentications",
		"proxycommand", "proxyjump", "pubkeyacceptedalgorithms", "pubkeyauthentication", "remoteforward",
		"requiredrsasize", "revokedhostkeys", "serveralivecountmax", "serveraliveinterval", "setenv",
		"stricthostkeychecking", "tag", "user", "userknownhostsfile",
	}
	// These concern a person at a terminal, ssh's own processes, or a feature that is reported by its main option.
	inertOptions = []string{
		"addkeystoagent", "batchmode", "canonicalizepermittedcnames", "channeltimeout", "cipher", "compression",
		"compressionlevel", "controlmaster", "controlpath", "controlpersist", "enableescapecommandline",
		"enablesshkeysign", "escapechar", "fingerprinthash", "forkafterauthentication", "forwardx11timeout",
		"forwardx11trusted", "gatewayports", "gssapiauthentication", "gssapiclientidentity",
		"gssapidelegatecredentials", "gssapikexalgorithms", "gssapikeyexchange", "gssapirenewalforcesrekey",
		"gssapiserveridentity", "gssapitrustdns", "hostbasedacceptedalgorithms", "ipqos", "kbdinteractivedevices",
		"loglevel", "logverbose", "numberofpasswordprompts", "obscurekeystroketiming", "permitlocalcommand",
		"permitremoteopen", "protocol", "requesttty", "rhostsrsaauthentication", "rsaauthentication",
		"securitykeyprovider", "sendenv", "sessiontype", "stdinnull", "streamlocalbindmask", "streamlocalbindunlink",
		"syslogfacility", "tcpkeepalive", "tunneldevice", "updatehostkeys", "usekeychain", "useprivilegedport",
		"useroaming", "versionaddendum", "visualhostkey", "warnweakcrypto", "xauthlocation",
	}
	// Without these the same host is reached and its key is still checked.
	skippedOptions = []string{
		"checkhostip", "dynamicforward", "forwardx11", "hostbasedauthentication", "localcommand", "localforward",
		"pkcs11provider", "rekeylimit", "remotecommand", "tunnel", "verifyhostkeydns",
	}
	// These decide which host is reached, or whether it is trusted.
	refusedOptions = []string{"bindinterface", "proxyusefdpass", "refuseconnection"}
)

// options reads typed values from settings, and gathers the errors.
type options struct {
	*sshconfig.Settings
	tokens sshconfig.Tokens
	errs   []error
}

func (o *options) fail(option sshconfig.Option, format string, args ...any) {
	o.errs = append(o.errs, option.Errorf(format, args...))
}

func (o *options) reportUnhonoured(warn func(string)) {
	ignored := strings.Split(strings.ToLower(o.Text("ignoreunknown", "")), ",")
	for _, option := range o.Options {
		off := slices.Contains([]string{"no", "false", "none"}, strings.ToLower(option.Args[0]))
		switch key := option.Key; {
		case slices.Contains(honouredOptions, key), slices.Contains(inertOptions, key):
		case slices.Contains(refusedOptions, key):
			if !off {
				o.fail(option, "is not supported by xssh, and decides which host is reached or trusted")
			}
		case slices.Contains(skippedOptions, key):
			if !off {
				warn(option.Errorf("is not supported by xssh and has no effect").Error())
			}
		case sshconfig.MatchList(ignored, key):
		case option.Pos.File != "":
			// ssh itself vets that file, so this is likely an option newer than xssh.
			warn(option.Errorf("is unknown to xssh and has no effect").Error())
		default:
			o.fail(option, "is unknown%s", diag.Suggest(option.Name, honouredOptions))
		}
	}
}

// choice returns one of the given words, of which the first is the default.
func (o *options) choice(key string, words ...string) string {
	option, ok := o.Lookup(key)
	if !ok {
		return words[0]
	}
	word := strings.ToLower(option.Args[0])
	switch word {
	case "true":
		word = "yes"
	case "false":
		word = "no"
	}
	if !slices.Contains(words, word) || len(option.Args) > 1 {
		o.fail(option, "must be one of %s, not %q", strings.Join(words, ", "), strings.Join(option.Args, " "))
	}
	return word
}

func (o *options) flag(key string, fallback bool) bool {
	if fallback {
		return o.choice(key, "yes", "no") == "yes"
	}
	return o.choice(key, "no", "yes") == "yes"
}

func (o *options) number(key string, fallback int) int {
	option, ok := o.Lookup(key)
	if !ok {
		return fallback
	}
	n, err := strconv.ParseUint(option.Args[0], 10, 31)
	if err != nil {
		o.fail(option, "must be a whole number, not %q", option.Args[0])
	}
	return int(n)
}

func (o *options) port() int {
	option, ok := o.Lookup("port")
	if !ok {
		return 22
	}
	port, ok := parsePort(option.Args[0])
	if !ok {
		o.fail(option, "must be from 1 to 65535, not %q", option.Args[0])
	}
	return port
}

func parsePort(text string) (int, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return int(port), err == nil && port > 0
}

func (o *options) duration(key string, fallback time.Duration) time.Duration {
	option, ok := o.Lookup(key)
	if !ok {
		return fallback
	}
	text := strings.ToLower(option.Args[0])
	if text == "none" {
		return 0
	}
	if strings.TrimRight(text, "0123456789") != text {
		text += "s"
	}
	length, err := time.ParseDuration(daysOrWeeks.ReplaceAllStringFunc(text, inHours))
	if err != nil || length < 0 {
		o.fail(option, "must be a time such as 30, 2m or 1d12h, not %q", option.Args[0])
	}
	return length
}

// daysOrWeeks matches the units that ssh has and Go lacks.
var daysOrWeeks = regexp.MustCompile(`[0-9.]+[dw]`)

func inHours(text string) string {
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 32)
	if err != nil {
		return text
	}
	if strings.HasSuffix(text, "w") {
		count *= 7
	}
	return strconv.FormatUint(24*count, 10) + "h"
}

func (o *options) command(key string) string {
	option, ok := o.Lookup(key)
	if !ok || strings.EqualFold(option.Args[0], "none") {
		return ""
	}
	line, err := o.tokens.ExpandCommand(option.Args[0])
	if err != nil {
		o.fail(option, "%w", err)
	}
	return line
}

// paths returns the files that a key names, or the defaults if it is not set.
func (o *options) paths(key string, defaults ...string) []string {
	set := o.All(key)
	if len(set) == 0 {
		set = []sshconfig.Option{{Args: defaults}}
	}
	var paths []string
	for _, option := range set {
		for _, text := range option.Args {
			path, err := o.tokens.ExpandPath(text)
			if err != nil {
				o.fail(option, "%w", err)
			} else if !strings.EqualFold(text, "none") {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// socket returns the agent's socket that a key names, directly or through a variable.
func (o *options) socket(key string) string {
	text := o.Text(key, "SSH_AUTH_SOCK")
	if text == "SSH_AUTH_SOCK" || strings.HasPrefix(text, "$") && !strings.HasPrefix(text, "${") {
		return os.Getenv(strings.TrimPrefix(text, "$"))
	}
	if paths := o.paths(key); len(paths) > 0 {
		return paths[0]
	}
	return ""
}
