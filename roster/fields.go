package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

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

// builder turns fields into hosts, and gathers the faults.
type builder struct {
	site               *site.Site
	settings, defaults []field
	grains, minionOpts *data.Map
	timeout            float64

	faults   []error
	reported map[string]bool
}

// host takes fields with the weakest first. A later one replaces an earlier one whole, even with null.
func (b *builder) host(ctx context.Context, id string, fields []field) *hostFields {
	d := draft{hostFields: hostFields{ID: id}, keepalive: true}
	fields = b.lookUp(ctx, &d, fields)
	for i, f := range fields {
		set, known := setters[f.name]
		switch {
		case !known:
			b.reportUnknown(f)
		case slices.ContainsFunc(fields[i+1:], func(later field) bool { return later.name == f.name }):
		default:
			b.check(id, f, set(&d, f.value))
			if f.name == "minion_opts" {
				b.checkKeys(f.at, d.MinionOpts)
			}
			if f.name == "winrm" && d.windows {
				b.check(id, f, errors.New("is not supported by xssh"))
			}
		}
	}
	h := d.hostFields
	h.Address = cmp.Or(h.Address, id)
	h.showTimeout, h.Timeout = h.Timeout != 0, cmp.Or(h.Timeout, b.timeout)
	h.SSHOptions = append(d.keepaliveOptions(), h.SSHOptions...)
	h.Grains, h.MinionOpts = over(b.grains, h.Grains), over(b.minionOpts, h.MinionOpts)
	b.dropStoreSettings(h.MinionOpts)
	return &h
}

func (d *draft) keepaliveOptions() []string {
	if !d.keepalive {
		return []string{"ServerAliveInterval=0"}
	}
	var options []string
	if d.keepaliveInterval > 0 {
		options = append(options, "ServerAliveInterval="+strconv.Itoa(d.keepaliveInterval))
	}
	if d.keepaliveCount > 0 {
		options = append(options, "ServerAliveCountMax="+strconv.Itoa(d.keepaliveCount))
	}
	return options
}

func over(below, above *data.Map) *data.Map {
	m := data.Clone(below.Copy())
	m.Update(above)
	return m
}

func (b *builder) reportUnknown(f field) {
	if meant := diag.Slip(f.name, slices.Collect(maps.Keys(setters))); meant != "" {
		b.fail(f.at, f.name, "%w", diag.Misspelt("roster field", f.name, meant))
		return
	}
	if !b.reported[f.name] {
		b.reported[f.name] = true
		suggestion := diag.Suggest(f.name, slices.Collect(maps.Keys(setters)))
		b.site.Log.Warn(f.at.errorf("the roster field %q is unknown and has no effect%s", f.name, suggestion).Error())
	}
}

// checkKeys finds the slips in a map of settings for the host.
func (b *builder) checkKeys(at place, opts *data.Map) {
	for _, key := range opts.Keys() {
		if err := config.CheckKey(data.Str(key)); err != nil {
			b.fail(at, data.Str(key), "%w", err)
		}
	}
}

func (b *builder) check(id string, f field, err error) {
	switch {
	case err == nil:
	case f.setting != "":
		b.fail(f.at, f.setting, "%s %w", f.setting, err)
	default:
		b.fail(f.at, f.name+err.Error(), "%s of the host %q %w", f.name, id, err)
	}
}

// fail records a fault, unless one of the same kind at that place is known, as when a loop makes many hosts.
func (b *builder) fail(at place, kind, format string, args ...any) {
	key := at.pos().String() + " " + kind
	if kind == "" || !b.reported[key] {
		b.reported[key] = true
		b.faults = append(b.faults, at.errorf(format, args...))
	}
}

func (b *builder) err() error {
	const mostShown = 20
	if more := len(b.faults) - mostShown; more > 1 {
		return errors.Join(append(b.faults[:mostShown:mostShown], fmt.Errorf("and %d more faults in the roster", more))...)
	}
	return errors.Join(b.faults...)
}
