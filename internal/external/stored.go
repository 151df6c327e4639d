package external

// Stored is a source that keeps the data of all hosts in folders, which no host is served.
type Stored interface {
	// Dirs returns the folders, or globs for them.
	Dirs() []string
}
