package roster

import "github.com/xssh/xssh/data"

// hostFields is one host's entry over roster_defaults over the ssh_* settings.
type hostFields struct {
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

	// Err is set if an inventory source failed for this host alone.
	Err error
	// Partial says that the fault may hide some of its groups and roster fields.
	Partial bool

	implied     []string // groups that match but are not listed
	showTimeout bool

	stored          []string // the fields that came from a store
	storedPasswords []field  // still sdb:// addresses
	loginErr        error    // why it cannot be connected to, though all else is known
}

// draft is a hostFields while its fields are read.
type draft struct {
	hostFields
	keepalive                         bool
	keepaliveInterval, keepaliveCount int
	windows                           bool
}

// into makes a setter from a conversion and the place for its result.
func into[T any](convert func(data.Value) (T, error), target func(*draft) *T) func(*draft, data.Value) error {
	return func(d *draft, v data.Value) (err error) {
		*target(d), err = convert(v)
		return err
	}
}

func ignored(*draft, data.Value) error { return nil }

var setters = map[string]func(*draft, data.Value) error{
	"host":                 into(asAddress, func(d *draft) *string { return &d.Address }),
	"port":                 into(asPort, func(d *draft) *int { return &d.Port }),
	"user":                 into(asName, func(d *draft) *string { return &d.User }),
	"passwd":               into(asPassword, func(d *draft) *string { return &d.Password }),
	"priv":                 into(asKeyFile, func(d *draft) *string { return &d.KeyFile }),
	"priv_passwd":          into(asPassword, func(d *draft) *string { return &d.KeyPassphrase }),
	"identities_only":      into(asBool, func(d *draft) *bool { return &d.IdentitiesOnly }),
	"timeout":              into(asSeconds, func(d *draft) *float64 { return &d.Timeout }),
	"ssh_options":          into(asSSHOptions, func(d *draft) *[]string { return &d.SSHOptions }),
	"remote_port_forwards": into(asNames, func(d *draft) *[]string { return &d.RemoteForwards }),
	"keepalive":            into(asBool, func(d *draft) *bool { return &d.keepalive }),
	"keepalive_interval":   into(asCount, func(d *draft) *int { return &d.keepaliveInterval }),
	"keepalive_count_max":  into(asCount, func(d *draft) *int { return &d.keepaliveCount }),
	"sudo":                 into(asBool, func(d *draft) *bool { return &d.Sudo }),
	"sudo_user":            into(asName, func(d *draft) *string { return &d.SudoUser }),
	"tty":                  into(asBool, func(d *draft) *bool { return &d.TTY }),
	"thin_dir":             into(asText, func(d *draft) *string { return &d.ThinDir }),
	"disable_wipe":         into(asBool, func(d *draft) *bool { return &d.DisableWipe }),
	"cmd_umask":            into(asUmask, func(d *draft) *string { return &d.CmdUmask }),
	"set_path":             into(asText, func(d *draft) *string { return &d.SetPath }),
	"ssh_pre_flight":       into(asText, func(d *draft) *string { return &d.PreFlight }),
	"ssh_pre_flight_args":  into(asArguments, func(d *draft) *[]string { return &d.PreFlightArgs }),
	"grains":               into(asMap, func(d *draft) **data.Map { return &d.Grains }),
	"minion_opts":          into(asMap, func(d *draft) **data.Map { return &d.MinionOpts }),
	"mine_functions":       into(asMap, func(d *draft) **data.Map { return &d.MineFunctions }),
	"winrm":                into(asBool, func(d *draft) *bool { return &d.windows }),
	"groups":               ignored, // united, where other fields replace each other
	"ssh_python_env":       ignored,
}
