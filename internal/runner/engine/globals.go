package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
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

// retryPolicy is the retry argument. The zero value tries once.
type retryPolicy struct {
	attempts        int64
	until           bool
	interval, splay int64 // in seconds
}

var retryKeys = []string{"attempts", "interval", "splay", "until"}

// readRetry follows Salt, which puts its default in place of whatever it cannot read.
func (n *node) readRetry() {
	given := n.Low.Get("retry")
	if given == nil || given == false {
		return
	}
	n.retry = retryPolicy{attempts: 2, until: true, interval: 30}
	settings, ok := given.(*data.Map)
	if !ok && given != true {
		n.warn("retry should be True or a map, not %s; it tries twice, 30 seconds apart", data.TypeName(given))
	}
	numbers := map[data.Value]*int64{"attempts": &n.retry.attempts, "interval": &n.retry.interval, "splay": &n.retry.splay}
	for key, value := range settings.All() {
		number, isNumber := value.(int64)
		truth, isTruth := value.(bool)
		switch {
		case key == "until" && isTruth:
			n.retry.until = truth
		case isNumber && number >= 0 && slices.Contains([]string{"attempts", "interval", "splay"}, data.Str(key)):
			*numbers[key] = number
		case diag.Slip(data.Str(key), retryKeys) != "":
			n.fault(diag.Misspelt("key of retry", data.Str(key), diag.Slip(data.Str(key), retryKeys)))
		default:
			n.warn("retry ignores %s: %s; it takes whole numbers for attempts, interval and splay, and True or False for until", data.Str(key), data.Repr(value))
		}
	}
}

func (p retryPolicy) satisfied(outcome state.Outcome) bool {
	return p.until && outcome == state.Succeeded || !p.until && outcome == state.Failed
}

func (p retryPolicy) pause() time.Duration {
	return time.Duration(p.interval+int64(rand.Uint64N(uint64(p.splay)+1))) * time.Second
}
