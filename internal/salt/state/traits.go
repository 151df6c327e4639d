package state

// Traits is what a state function declares about itself, so that no caller need know its name.
type Traits uint

const (
	// Uninterruptible states are let finish, since killing one leaves a database that no later run can use.
	Uninterruptible Traits = 1 << iota
	// InProcess states run no program as a rule, so they cannot take the runner or sshd down with them.
	InProcess
	// MakesItsPath states create nothing but the path that they are named after, what is below it, and its folders.
	MakesItsPath
	// MakesDirs states create only the folder that they are named after, and those above it.
	MakesDirs
	// MakesNothing states create no path.
	MakesNothing
	// CommandShell states take a shell argument that is also the shell of their conditions.
	CommandShell
	// SetsGrains states change the grains that later states' templates see.
	SetsGrains
	// FarReaching states may change any file, account or service, as a package does.
	FarReaching
	// Orchestrates states are the steps of an orchestration. Only the controller has them, and only under --run.
	Orchestrates
	// Undoable states announce all that they change, as paths or as a [Setting], so a rollback takes them back in full.
	Undoable
)

// Is reports whether there is such a function, and it has the trait.
func (f *Function) Is(trait Traits) bool { return f != nil && f.traits&trait != 0 }
