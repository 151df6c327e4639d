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
}

// Function returns the name of the chunk's state function, such as "file.managed".
func (c Chunk) Function() string { return c.Low.Text("state") + "." + c.Low.Text("fun") }

// Tag returns the key of the chunk's result.
func (c Chunk) Tag() string {
	return outcome.Key(c.Low.Text("state"), c.Low.Text("__id__"), c.Low.Text("name"), c.Low.Text("fun"))
}

// Requisites are the arguments by which a chunk names the chunks that it depends on.
var Requisites = []string{
	"require", "require_any", "watch", "watch_any", "prereq", "prerequired",
	"onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any", "listen",
}
