// Package roster says who the hosts are: rosters, inventory sources and groups.
package roster

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/site"
)

// Host is one host. Its fields hold the entry over roster_defaults over the ssh_* settings.
type Host struct {
	ID      string
	Groups  []string // sorted; without nodegroups, which are expressions
	Sources []string // which rosters and inventory sources know it

	Address        string
	Port           int    // 0 if nothing names one
	User           string // empty if nothing names one
	Password       string
	KeyFile        string
	KeyPassphrase  string
	IdentitiesOnly bool
	Timeout        float64 // seconds
	SSHOptions     []string
	RemoteForwards []string
	Sudo           bool
	SudoUser       string
	TTY            bool
	ThinDir        string
	DisableWipe    bool
	CmdUmask       string
	SetPath        string
	PreFlight      string
	PreFlightArgs  []string
	Grains         *data.Map
	MinionOpts     *data.Map
	MineFunctions  *data.Map

	// Fault is set if an inventory source failed for this host alone.
	Fault error
}

// Describe returns what inventory.show prints: groups, sources and roster fields, less secrets.
func (h *Host) Describe() *data.Map { panic("unwritten") }

// Inventory is all hosts and groups.
type Inventory struct {
	Hosts  []*Host             // sorted by id
	Groups map[string][]string // name to sorted ids; an empty group is still known
}

// ForSite reads the rosters (unless masterless) and ext_inventory.
func ForSite(ctx context.Context, s *site.Site) (*Inventory, error) { panic("unwritten") }

// Adhoc returns the host for a [user@]name that is in no roster.
func Adhoc(s *site.Site, target string) (*Host, error) { panic("unwritten") }
