package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/controller/saltrun"
)

// modes is a set of the things that a command line can ask for. The table of flags says which of them each flag fits.
type modes uint

const (
	sshMode       modes = 1 << iota // a function or a raw command on hosts
	localMode                       // --local
	copyMode                        // --put and --get
	shellMode                       // --ssh
	runStatesMode                   // --run, with a function that may apply states
	runConfigMode                   // --run, with one that reads only the config
	runOtherMode                    // --run, with any other
	showPlanMode
	mergeMode
	initMode
	encryptMode
	rekeyMode

	everyMode = ^modes(0)
	jobModes  = sshMode | localMode
	runModes  = runStatesMode | runConfigMode | runOtherMode
	keyModes  = encryptMode | rekeyMode

	withTarget  = sshMode | copyMode | shellMode
	withBatches = jobModes | copyMode
	withResults = withBatches | runModes | showPlanMode
	// An alias of xssh may name the site and the login, so even the modes that only read a file take those.
	withSite  = withResults | shellMode | mergeMode
	withLogin = withSite &^ localMode
)

// mode returns what the command line asks for, and the flag that says so.
func (f *flags) mode() (_ modes, flag string) {
	switch {
	case f.init:
		return initMode, "init"
	case f.showPlan.Set:
		return showPlanMode, "show-plan"
	case f.mergeReports:
		return mergeMode, "merge-reports"
	case f.encrypt.Set:
		return encryptMode, "encrypt"
	case f.rekey:
		return rekeyMode, "rekey"
	case f.run:
		return f.runMode(), "run"
	case f.shell:
		return shellMode, "ssh"
	case f.put != nil || f.get != nil:
		return copyMode, f.gave("put", "get")
	case f.local:
		return localMode, "local"
	}
	return sshMode, ""
}

func (f *flags) runMode() modes {
	if len(f.words) == 0 {
		return runModes
	}
	switch function := saltrun.Lookup(f.words[0]); {
	case function == nil, function.Is(saltrun.RunsStates | saltrun.CallsHosts): // the tree's own may do anything
		return runStatesMode
	case function.Is(saltrun.ConfigOnly):
		return runConfigMode
	}
	return runOtherMode
}

// refuseUnfit fails for the first flag that would have no effect in the command line's mode.
func (f *flags) refuseUnfit() error {
	mode, chosenBy := f.mode()
	for _, o := range f.given {
		if o.fits&mode != 0 {
			continue
		}
		if mode&runModes != 0 && o.fits&runModes != 0 { // it fits other functions
			chosenBy += " " + f.words[0]
		}
		return clash(chosenBy, o.name())
	}
	return nil
}

// refuseClashes fails for flags of a job that exclude one another, or that lack one which they need. raw may come from the Saltfile.
func (f *flags) refuseClashes(raw bool) error {
	flagOf := func(kind matcher) string { return strings.ReplaceAll(string(kind), "_", "-") }
	switch rival := f.gave("local", "hosts", "offline"); {
	case len(f.matchers) > 1:
		return clash(flagOf(f.matchers[0]), flagOf(f.matchers[1]))
	case raw && rival != "":
		return clash("raw", rival)
	case f.opts.Has("id") && !f.local:
		return errors.New("--id needs --local: over SSH, ids come from the roster")
	case f.delimiter.Set && f.gave("grain", "grain-pcre") == "":
		return errors.New("--delimiter needs -G or -P")
	}
	return nil
}

func clash(flag, other string) error {
	return fmt.Errorf("--%s and --%s cannot be used together", flag, other)
}
