package engine

import (
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// globals are the arguments that any state may have.
type globals struct {
	onlyif, unless             []condition
	creates                    []string
	checkCmd                   []string
	retry                      retryPolicy
	failhard                   bool
	parallel                   bool
	dryRun                     bool
	reloadGrains, reloadPillar bool
	runas                      string
	umask                      arg.Mode
}

// globalNames are the arguments, beside the requisites, that count in any state.
var globalNames = []string{
	"require_in", "watch_in", "prereq_in", "onfail_in", "onchanges_in", "listen_in", "use", "use_in",
	"onlyif", "unless", "creates", "cmd_opts_exclude", "check_cmd", "retry", "failhard", "parallel", "test",
	"runas", "umask", "reload_grains", "reload_pillar", "saltenv",
}

func isGlobal(name string) bool {
	switch name {
	case "__id__", "__sls__", "__env__", "__sls_included_from__", "name_order":
		return true
	case "reload_modules", "force_reload_modules": // functions find their tools anew on each call
		return true
	case "fire_event", "aggregate", "runas_password", "onfail_stop": // no event bus; only speed; only Windows; idle in Salt too
		return true
	}
	return slices.Contains(globalNames, name) || slices.Contains(state.Requisites, name)
}

func (n *node) readGlobals(env *module.Env, spec *arg.Spec) {
	read := func(name string, into any) {
		if value := n.Low.Get(name); value != nil {
			if err := arg.Decode(into, value); err != nil {
				n.fault(fmt.Errorf("the argument %q %w", name, err))
			}
		}
	}
	readUnlessTaken := func(name string, into any) {
		if !spec.Takes(name) {
			read(name, into)
		}
	}
	n.failhard = data.Truth(env.Opts.Get("failhard"))
	read("failhard", &n.failhard)
	read("reload_grains", &n.reloadGrains)
	read("reload_pillar", &n.reloadPillar)
	read("parallel", &n.parallel)
	read("creates", &n.creates)
	readUnlessTaken("test", &n.dryRun)
	readUnlessTaken("runas", &n.runas)
	readUnlessTaken("umask", &n.umask)
	readUnlessTaken("check_cmd", &n.checkCmd)
	n.onlyif = n.readConditions(env, "onlyif")
	n.unless = n.readConditions(env, "unless")
	n.readRetry()
}
