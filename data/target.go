package data

// Target is the host that a top file, pillar or template is evaluated for.
// Later releases may add fields, so name them in a literal.
type Target struct {
	// ID is the host's name in the roster. It never comes from the host itself.
	ID string
	// Groups are those that the roster and the inventory put it in.
	Groups []string
	// Grains are the facts about it, such as os. They may be nil.
	Grains *Map
	// Saltenv pins the run to one environment of the state tree; empty means all.
	Saltenv string
	// Pillarenv does the same for the pillar tree.
	Pillarenv string
}
