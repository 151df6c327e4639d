package data

// Target is the host that a top file, pillar or template is evaluated for.
// It is always passed as an argument, so one host's facts cannot reach another.
type Target struct {
	// ID and Groups come from the roster and the inventory, never from the host.
	ID     string
	Groups []string
	Grains *Map
	// Saltenv and Pillarenv are empty unless the run is pinned to one.
	Saltenv   string
	Pillarenv string
}
