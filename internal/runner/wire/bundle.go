package wire

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
)

// Bundle is all that one host is given for a state run. It travels as a [Setup] and an [Apply].
type Bundle struct {
	Setup    *Setup // the target, options and pillar
	Chunks   []state.Chunk
	OnlyID   string // run just this id, and what it needs
	Manifest Manifest
	Secrets  []string // which texts in the pillar and the chunks are secret
	Origin   Origin
	Undo     Undo
	// Login stays on the controller, where it answers the message of that name. It is nil without Undo.LoginWait.
	Login func(context.Context) error
	// Pin asks a dry run for the forecasts of a saved plan. Plan is such forecasts, which the run is held to.
	Pin  bool
	Plan *data.Map
}

// Locking says what a state run does about the host's run lock.
type Locking struct {
	Queue  bool // wait for it instead of failing
	NoLock bool // concurrent=True
}

// Services is what the controller answers a host's requests with.
type Services struct {
	Files fileserver.Files
	// Call runs the functions that a host may call, and Pillar answers the message of that name. Either may be nil.
	Call   module.Caller
	Pillar func(ctx context.Context, grains *data.Map) (pillar *data.Map, secrets []string, err error)
	// Library answers Borrow. It is nil without salt_python.
	Library plugin.Library
}
