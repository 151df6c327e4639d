package state

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Chunk is one compiled declaration.
type Chunk struct {
	// Low is the declaration as state.show_lowstate prints it: state, fun, name,
	// __id__, __sls__, __env__, order, the requisites and the arguments.
	Low *data.Map
	// Pos is the line that names the function.
	Pos diag.Pos
	// IDPos is the line of the id.
	IDPos diag.Pos
}

// Function returns the name of the chunk's state function, such as "file.managed".
func (c Chunk) Function() string { return c.Low.Text("state") + "." + c.Low.Text("fun") }

// Tag returns the key of the chunk's result.
func (c Chunk) Tag() string {
	return outcome.Key(c.Low.Text("state"), c.Low.Text("__id__"), c.Low.Text("name"), c.Low.Text("fun"))
}

// Sources returns the files that a built-in state says it reads. Bad arguments are left for the engine to report.
func (c Chunk) Sources() []Source {
	function := Lookup(c.Function())
	if function == nil {
		return nil
	}
	if _, ok := function.Defaults.(Sourcer); !ok {
		return nil
	}
	spec, args := function.Spec(), data.MakeMap(c.Low.Len())
	for key, value := range c.Low.All() {
		if spec.Takes(data.Str(key)) {
			args.Set(key, value)
		}
	}
	bound, _, err := function.Bind(args)
	if err != nil {
		return nil
	}
	return bound.(Sourcer).Sources()
}

// Requisites are the arguments by which a chunk names the chunks that it depends on.
var Requisites = []string{
	"require", "require_any", "watch", "watch_any", "prereq", "prerequired",
	"onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any", "listen",
}

// ListenerTag returns the key of the result of the chunk's reaction to listen.
func (c Chunk) ListenerTag() string {
	return outcome.Key(c.Low.Text("state"), "listener_"+c.Low.Text("__id__"), c.Low.Text("name"), "mod_watch")
}
