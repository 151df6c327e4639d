package module

// Traits is what a function declares about itself, so that no caller need know its name.
type Traits uint

const (
	// NoPillar functions read no pillar unless they are given a template. They work while it is broken, and the host is not sent it.
	NoPillar Traits = 1 << iota
	// OtherPillar functions take pillar=, pillarenv= and saltenv= on the command line, to look at another pillar.
	OtherPillar
	// UserData functions return the user's own data, in which a false "result" or "success" is no failure.
	UserData
	// ProvesHost functions run on the host when the command line calls them, even if they are Pure.
	ProvesHost
	// Volatile functions read the host, but may answer differently each time.
	Volatile
	// Harmless functions read the host quickly, and with no effect of any kind, so they may be asked on a guess.
	Harmless
	// SetsGrains functions change the grains that later templates see.
	SetsGrains
	// Uninterruptible functions are let finish, since killing one leaves a database that no later run can use.
	Uninterruptible
	// HostMayCall marks the Fleet functions that a host may ask the controller for.
	HostMayCall
	// ReadsStore marks the Fleet functions that [Env.Stores] answers.
	ReadsStore
	// Offline marks the Fleet functions that work without connecting. Pure ones do anyway.
	Offline
	// CompilesStates functions take test=, and print their errors as a list, as Salt's state functions do.
	CompilesStates
	// AlwaysDry functions only predict, whatever test= says.
	AlwaysDry
	// ReportsDrift functions make a predicted change count as drift: in the exit status, and in a table by default.
	ReportsDrift
	// ComparesCommit functions take a revision first, and give how each host differs from that commit.
	ComparesCommit
	// SharedErrors functions have each error printed once, under the first host that has it.
	SharedErrors
	// ReportsWarnings functions have the run's warnings in their results, and take --strict.
	ReportsWarnings
	// RunsCommand functions run one command of the user's, which a [Console] can follow.
	RunsCommand
	// TakesBack functions undo an earlier run, and cannot be undone themselves.
	TakesBack
	// EndsConnection functions may take the host down before it can answer, which is then no failure.
	EndsConnection
	// NamesFunctions and NamesStates say what to offer in completion, for the first argument.
	NamesFunctions
	NamesStates
)

// Is reports whether there is such a function, and it has the trait.
func (f *Function) Is(trait Traits) bool { return f != nil && f.traits&trait != 0 }

// WorksOffline reports whether the command line can call the function without connecting.
func (f *Function) WorksOffline() bool {
	return f.Is(Offline) || f != nil && f.Reach == Pure && !f.Is(ProvesHost)
}

func unite(traits []Traits) (all Traits) {
	for _, trait := range traits {
		all |= trait
	}
	return all
}
