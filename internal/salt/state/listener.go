package state

import "github.com/xssh/xssh/internal/salt/outcome"

// ListenerTag returns the key of the result of the chunk's reaction to listen.
func (c Chunk) ListenerTag() string {
	return outcome.Key(c.Low.Text("state"), "listener_"+c.Low.Text("__id__"), c.Low.Text("name"), "mod_watch")
}
