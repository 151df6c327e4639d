package pkgmgr

import "slices"

// Move is how an installation relates to what is there.
type Move int

// The moves.
const (
	Add Move = iota
	Raise
	Lower
	Repeat
)

// Target is a package to install or remove.
type Target struct {
	Name    string
	Version string // exact, or empty for the manager's choice
	File    string // install this file instead
	Move    Move
	Tag     string // apk: the @TAG of its repository
	Foreign bool   // rpm: it is installed for another architecture, which its plain name would match
}

func anyMove(targets []Target, move Move) bool {
	return slices.ContainsFunc(targets, func(t Target) bool { return t.Move == move })
}

// part returns the targets that make the move, and the others.
func part(targets []Target, move Move) (those, others []Target) {
	for _, t := range targets {
		if t.Move == move {
			those = append(those, t)
		} else {
			others = append(others, t)
		}
	}
	return those, others
}

// words spells targets as most tools take them: a file, NAME or NAME=VERSION.
func words(targets []Target) []string {
	spelt := make([]string, len(targets))
	for i, t := range targets {
		switch {
		case t.File != "":
			spelt[i] = t.File
		case t.Version != "":
			spelt[i] = t.Name + t.Tag + "=" + t.Version
		default:
			spelt[i] = t.Name + t.Tag
		}
	}
	return spelt
}

// Names returns the names of the targets.
func Names(targets []Target) []string {
	all := make([]string, len(targets))
	for i, t := range targets {
		all[i] = t.Name
	}
	return all
}
