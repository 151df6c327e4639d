package roster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/external/ansible"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/site"
)

// ansibleFields maps variables to roster fields. Of two that name one field, the later wins, as in Ansible.
var ansibleFields = [][2]string{
	{"ansible_host", "host"}, {"ansible_ssh_host", "host"},
	{"ansible_port", "port"}, {"ansible_ssh_port", "port"},
	{"ansible_user", "user"}, {"ansible_ssh_user", "user"},
	{"ansible_sudo_pass", "passwd"}, {"ansible_become_pass", "passwd"}, {"ansible_become_password", "passwd"},
	{"ansible_password", "passwd"}, {"ansible_ssh_pass", "passwd"}, {"ansible_ssh_password", "passwd"},
	{"ansible_private_key_file", "priv"}, {"ansible_ssh_private_key_file", "priv"},
	{"ansible_timeout", "timeout"}, {"ansible_ssh_timeout", "timeout"},
	{"ansible_sudo", "sudo"}, {"ansible_become", "sudo"},
	{"ansible_sudo_user", "sudo_user"}, {"ansible_become_user", "sudo_user"},
}

func ansibleInventory(ctx context.Context, s *site.Site, source field) (*listing, error) {
	path, err := findFile(s, source.value)
	if err != nil {
		return nil, err
	}
	return readAnsible(ctx, s, path, false)
}

func ansibleRoster(ctx context.Context, s *site.Site) (*listing, error) {
	return readAnsible(ctx, s, rosterFile(s), true)
}

// readAnsible follows Salt's roster if asRoster: other variables become minion_opts, and a sudo password turns sudo on.
func readAnsible(ctx context.Context, s *site.Site, path string, asRoster bool) (*listing, error) {
	inventory, err := ansible.Load(path, ansible.Options{
		Warn: func(message string) { s.Log.Warn(message) },
		RunScript: func(path string) (string, error) {
			return askCommand(ctx, s, path, shell.Command{Argv: []string{path, "--list"}}, commandTimeout)
		},
	})
	if err != nil {
		return nil, err
	}
	warnOfMisspelt(s, inventory.Hosts)
	l := new(listing)
	for _, host := range inventory.Hosts {
		e := ansibleEntry(host)
		if s.Config.Masterless {
			e.fields, e.fault = nil, nil // they only say how to connect
		}
		if asRoster {
			e.fields = append(saltExtras(host, e.at), e.fields...)
		}
		l.hosts = append(l.hosts, e)
	}
	for name, members := range inventory.Groups {
		l.groups = append(l.groups, group{name: name, members: members, implied: name == ansible.All || name == ansible.Ungrouped})
	}
	return l, nil
}

// warnOfMisspelt points out a variable that is ignored, as in Ansible, but looks meant to say how to connect.
func warnOfMisspelt(s *site.Site, hosts []*ansible.Host) {
	var known []string
	seen := map[string]bool{}
	for _, names := range ansibleFields {
		known, seen[names[0]] = append(known, names[0]), true
	}
	for _, host := range hosts {
		for _, v := range host.Vars {
			if seen[v.Name] {
				continue
			}
			seen[v.Name] = true
			if suggestion := diag.Suggest(v.Name, known); suggestion != "" {
				s.Log.Warn(diag.Errorf(v.Pos, "the variable %s has no effect%s", v.Name, suggestion).Error())
			}
		}
	}
}

// ansibleEntry makes what xssh cannot follow a fault of that host alone: few inventories lack a local or Windows host.
func ansibleEntry(host *ansible.Host) entry {
	e := entry{id: host.Name, at: placeAt(host.Pos)}
	refuse := func(v ansible.Var, err error) {
		e.fault = errors.Join(e.fault, diag.Errorf(v.Pos, "%s %w", v.Name, err))
	}
	lookup := func(name string) (ansible.Var, bool) {
		v, ok := host.Lookup(name)
		if text, _ := v.Value.(string); strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.HasPrefix(text, ansible.VaultHeader) {
			refuse(v, errors.New("is a template or a vault secret, which only Ansible can read"))
			return v, false
		}
		return v, ok && v.Value != nil
	}
	for _, names := range ansibleFields {
		if v, ok := lookup(names[0]); ok {
			e.fields = append(e.fields, field{name: names[1], value: v.Value, at: placeAt(v.Pos)})
		}
	}
	for _, allowed := range [][]string{{"ansible_connection", "ssh", "smart", "paramiko", "paramiko_ssh"}, {"ansible_become_method", "sudo"}} {
		if v, ok := lookup(allowed[0]); ok && !slices.Contains(allowed[1:], strings.TrimPrefix(nameOf(v.Value), "ansible.builtin.")) {
			refuse(v, fmt.Errorf("is %q, and xssh has only %s", nameOf(v.Value), allowed[1]))
		}
	}
	options := field{name: "ssh_options", value: new(data.List)}
	for _, name := range []string{"ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"} {
		if v, ok := lookup(name); ok {
			if err := appendSSHFlags(options.value.(*data.List), v.Value); err != nil {
				refuse(v, err)
			}
			options.at = placeAt(v.Pos)
		}
	}
	if data.Truth(options.value) {
		e.fields = append(e.fields, options)
	}
	return e
}

var (
	sshSwitches = map[string]string{"-A": "ForwardAgent=yes", "-a": "ForwardAgent=no", "-4": "AddressFamily=inet", "-6": "AddressFamily=inet6", "-C": "Compression=yes", "-q": "LogLevel=QUIET"}
	sshFlags    = map[string]string{"-o": "", "-J": "ProxyJump=", "-i": "IdentityFile=", "-l": "User=", "-p": "Port=", "-R": "RemoteForward="}
)

// appendSSHFlags turns flags of the ssh command into items of ssh_options.
func appendSSHFlags(options *data.List, flags data.Value) error {
	words, err := asArguments(flags)
	for ; len(words) > 0; words = words[1:] {
		word := words[0]
		flag, value := word[:min(2, len(word))], word[min(2, len(word)):]
		prefix, takesValue := sshFlags[flag]
		switch {
		case sshSwitches[word] != "":
			options.Append(sshSwitches[word])
			continue
		case !takesValue || value == "" && len(words) == 1:
			return fmt.Errorf("has %q, which xssh cannot follow", word)
		case value == "":
			words = words[1:]
			value = words[0]
		}
		options.Append(shlex.Quote(prefix + value))
	}
	return err
}

func saltExtras(host *ansible.Host, at place) []field {
	var fields []field
	if _, ok := host.Lookup("ansible_sudo_pass"); ok {
		fields = append(fields, field{name: "sudo", value: true, at: at})
	}
	others := new(data.Map)
	for _, v := range host.Vars {
		if !strings.HasPrefix(v.Name, "ansible_") {
			others.Set(v.Name, v.Value)
		}
	}
	if others.Len() > 0 {
		fields = append(fields, field{name: "minion_opts", value: others, at: at})
	}
	return fields
}
