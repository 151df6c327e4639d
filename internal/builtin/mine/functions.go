// Package mine declares the functions by which one host learns about others.
// The controller answers them, and keeps what hosts send.
package mine

import (
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

// Get returns what each matching roster host answers for one of its mine functions.
type Get struct {
	Target      data.Value `arg:"tgt,required"`       // Which hosts to ask.
	Function    string     `arg:"fun,required"`       // A key of their mine_functions.
	TargetType  string     `arg:"tgt_type|expr_form"` // How to read tgt: glob, pcre, list, grain, grain_pcre, nodegroup or compound.
	ExcludeSelf bool       `arg:"exclude_minion"`     // Leave out the host that asks.
	Roster      string     `arg:"roster"`             // Must be the run's own roster, if given.
	OnError     OnError    `arg:"on_error,keyword"`   // What to do about a host that cannot answer: fail, skip it, or take its last answer.
}

// OnError is what mine.get does about a host that cannot answer.
type OnError string

// The values of on_error.
const (
	Fail OnError = "fail"
	Skip OnError = "skip"
	Last OnError = "last"
)

// Decode implements [arg.Decoder].
func (o *OnError) Decode(v data.Value) error {
	if *o = OnError(data.Str(v)); *o != Fail && *o != Skip && *o != Last {
		return fmt.Errorf("must be fail, skip or last, not %s", data.Repr(v))
	}
	return nil
}

// Runner calls mine.get, or a runner in salt://_runners, on the controller.
type Runner struct {
	Name string       `arg:"name,required"` // The runner function.
	Args []data.Value `arg:"arg"`           // Its positional arguments.
	Map  *data.Map    `arg:"kwarg"`         // Its keyword arguments, as a map.
	More *data.Map    `arg:"kwargs,extra"`  // Its keyword arguments.

	_ struct{} `unsupported:"full_return"`
}

// Defaults is the arguments of mine.get that are not given.
var Defaults = Get{TargetType: "glob", OnError: Fail}

func init() {
	module.Declare("mine.get", Defaults, nil, module.UserData, module.HostMayCall, module.Offline)
	module.Declare("saltutil.runner", Runner{}, nil, module.NoPillar)
}
