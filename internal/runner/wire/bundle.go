package wire

import "github.com/xssh/xssh/internal/salt/state"

// Bundle is all that one host is given for a state run. It travels as a [Setup] and an [Apply].
type Bundle struct {
	Setup    *Setup // the target, options and pillar
	Chunks   []state.Chunk
	OnlyID   string // run just this id, and what it needs
	Manifest Manifest
}

// Locking says what a state run does about the host's run lock.
type Locking struct {
	Queue  bool // wait for it instead of failing
	NoLock bool // concurrent=True
}
