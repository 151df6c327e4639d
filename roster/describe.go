package roster

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/secret"
)

// Describe returns what inventory.show prints: the host's groups, sources and roster fields, less secrets.
// The groups include the nodegroups that pick it by what the roster says; the error is for one that cannot be read.
func (h *Host) Describe() (*data.Map, error) {
	f := h.fields
	groups, err := h.allGroups()
	m := data.NewMap("groups", groups, "sources", f.Sources, "host", f.Address)
	var timeout data.Value
	if f.showTimeout {
		if timeout = f.Timeout; f.Timeout == float64(int64(f.Timeout)) {
			timeout = int64(f.Timeout)
		}
	}
	mine := new(data.Map)
	for name, arguments := range f.MineFunctions.All() { // the name of a function says nothing of a secret
		mine.Set(name, withoutSecrets(arguments))
	}
	optional := data.NewMap(
		"port", f.Port, "user", f.User, "priv", f.KeyFile, "identities_only", f.IdentitiesOnly, "timeout", timeout,
		"ssh_options", f.SSHOptions, "remote_port_forwards", strings.Join(f.RemoteForwards, ","),
		"sudo", f.Sudo, "sudo_user", f.SudoUser, "tty", f.TTY, "thin_dir", f.ThinDir, "disable_wipe", f.DisableWipe,
		"cmd_umask", f.CmdUmask, "set_path", f.SetPath, "ssh_pre_flight", f.PreFlight, "ssh_pre_flight_args", f.PreFlightArgs,
		"grains", f.Grains, "minion_opts", withoutSecrets(data.From(f.MinionOpts)), "mine_functions", mine,
	)
	for key, value := range optional.All() {
		if data.Truth(value) {
			m.Set(key, data.Clone(value))
		}
	}
	for _, name := range f.stored {
		if m.Has(name) {
			m.Set(name, h.roster.site.Secrets.HideIn(m.Get(name)))
		}
	}
	return m, err
}

// allGroups leaves out Ansible's all and ungrouped, which match but say nothing.
func (h *Host) allGroups() ([]string, error) {
	opts := h.roster.site.Config.Opts
	groups := slices.DeleteFunc(slices.Clone(h.fields.Groups), func(name string) bool { return slices.Contains(h.fields.implied, name) })
	for key := range opts.Map("nodegroups").All() {
		name := data.Str(key)
		in, err := match.Matches("nodegroup", name, match.Subject{Target: h.beforeConnecting(), Opts: opts})
		if err != nil {
			return groups, err
		}
		if in {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups), nil
}

// withoutSecrets masks settings such as mysql.pass, going by their names.
func withoutSecrets(v data.Value) data.Value {
	if items, isList := data.Items(v); isList {
		shown := new(data.List)
		for _, item := range items {
			shown.Append(withoutSecrets(item))
		}
		return shown
	}
	m, ok := v.(*data.Map)
	if !ok {
		return v
	}
	shown := new(data.Map)
	for key, value := range m.All() {
		name := strings.ToLower(data.Str(key))
		if strings.Contains(name, "pass") || strings.Contains(name, "secret") || strings.Contains(name, "token") || strings.HasSuffix(name, "key") {
			value = secret.Mask
		}
		shown.Set(key, withoutSecrets(value))
	}
	return shown
}
