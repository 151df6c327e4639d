package inventory

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/secret"
)

// Host is one host. Its fields hold the entry over roster_defaults over the ssh_* settings.
type Host struct {
	ID      string
	Groups  []string // sorted; without nodegroups, which are expressions
	Sources []string // which inventory sources and rosters know it, the weakest first

	Address        string
	Port           int    // 0 if nothing names one
	User           string // empty if nothing names one
	Password       string
	KeyFile        string
	KeyPassphrase  string
	IdentitiesOnly bool
	Timeout        float64  // seconds
	SSHOptions     []string // as ssh -o takes them, with the shell's quoting removed
	RemoteForwards []string
	Sudo           bool
	SudoUser       string
	TTY            bool
	ThinDir        string
	DisableWipe    bool
	CmdUmask       string // in octal
	SetPath        string
	PreFlight      string
	PreFlightArgs  []string
	Grains         *data.Map
	MinionOpts     *data.Map
	MineFunctions  *data.Map // nil if the roster names none

	// Fault is set if an inventory source failed for this host alone.
	Fault error
	// Partial says that the fault may hide some of its groups and roster fields.
	Partial bool

	implied     []string // groups that match but are not listed
	showTimeout bool
}

// ListedGroups returns a copy of Groups without Ansible's all and ungrouped, which match but say nothing.
func (h *Host) ListedGroups() []string {
	return slices.DeleteFunc(slices.Clone(h.Groups), func(name string) bool { return slices.Contains(h.implied, name) })
}

// Describe returns what inventory.show prints: groups, sources and roster fields, less secrets.
func (h *Host) Describe() *data.Map {
	m := data.NewMap("groups", h.ListedGroups(), "sources", h.Sources, "host", h.Address)
	var timeout data.Value
	if h.showTimeout {
		if timeout = h.Timeout; h.Timeout == float64(int64(h.Timeout)) {
			timeout = int64(h.Timeout)
		}
	}
	optional := data.NewMap(
		"port", h.Port, "user", h.User, "priv", h.KeyFile, "identities_only", h.IdentitiesOnly, "timeout", timeout,
		"ssh_options", h.SSHOptions, "remote_port_forwards", strings.Join(h.RemoteForwards, ","),
		"sudo", h.Sudo, "sudo_user", h.SudoUser, "tty", h.TTY, "thin_dir", h.ThinDir, "disable_wipe", h.DisableWipe,
		"cmd_umask", h.CmdUmask, "set_path", h.SetPath, "ssh_pre_flight", h.PreFlight, "ssh_pre_flight_args", h.PreFlightArgs,
		"grains", h.Grains, "minion_opts", withoutSecrets(data.From(h.MinionOpts)), "mine_functions", h.MineFunctions,
	)
	for key, value := range optional.All() {
		if data.Truth(value) {
			m.Set(key, data.Clone(value))
		}
	}
	return m
}

// withoutSecrets masks settings such as mysql.pass, going by their names.
func withoutSecrets(v data.Value) data.Value {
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
