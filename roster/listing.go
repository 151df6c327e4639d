package roster

import "github.com/xssh/xssh/data"

// listing is what one roster or inventory source says.
type listing struct {
	source string
	hosts  []entry
	groups []group
}

type entry struct {
	id      string
	at      place
	fields  []field
	fault   error
	partial bool
}

type field struct {
	name    string
	value   data.Value
	at      place
	setting string // the config key that it came from, if any
}

type group struct {
	name    string
	at      place
	members []string
	implied bool // Ansible's all and ungrouped, which nobody wrote
}
