// Package match decides whether a target expression picks a host.
package match

import "github.com/xssh/xssh/data"

// Subject is the host being matched.
type Subject struct {
	data.Target
	Pillar *data.Map
	// Opts holds "nodegroups" (name to expression or list) and "inventory_groups"
	// (a map whose keys are all groups that the roster and the inventory define).
	Opts *data.Map
}

// Matches applies a matcher: glob, pcre, list, grain, grain_pcre, pillar, pillar_pcre, pillar_exact,
// ipcidr, nodegroup or compound. A broken expression is false, as in a top file; an unknown kind or group is an error.
func Matches(kind, expression string, s Subject) (bool, error) { panic("unwritten") }

// Validate says what is wrong with an expression typed on the command line.
func Validate(kind, expression string, opts *data.Map) error { panic("unwritten") }
