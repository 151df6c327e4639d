package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site/topfile"
	"github.com/xssh/xssh/pillar"
	"github.com/xssh/xssh/tops"
)

// stage is a step of a host's run after which a function may stop.
type stage int

const (
	applyStage stage = iota // the last, and the default
	topStage
	renderStage
	compileStage
)

// request is what a state function asks of a host's run.
type request struct {
	runArgs
	stopAfter stage

	// The states are those in data, or else the SLS in mods, or else those that the top assigns.
	data      *data.Map
	text      string // if given, it is rendered and takes the place of data
	mods      []string
	topFile   string
	whitelist []string
	onlyID    string
}

func (r request) upTo(last stage) request {
	r.stopAfter = last
	return r
}

// stages is what the stages have given so far.
type stages struct {
	env       *hostEnv
	top       *data.Map // SLS names by saltenv
	explained *data.Map // what assigned each, if the run stopped there
	high      *compile.High
	chunks    []state.Chunk
	returns   data.Value
}

// runStates is the run of one host. With an error it returns what it had got so far.
func (h *hostRun) runStates(ctx context.Context, want request) (got stages, err error) {
	// Connect: the runner greets with the host's grains.
	target, err := h.connect(ctx)
	if err != nil {
		return got, err
	}
	if target, err = want.applyTo(target, h.site); err != nil {
		return got, err
	}
	saveQuestions := h.foresee() // what templates asked the host last time is asked in one round trip
	defer saveQuestions()

	// Pillar. It can ask for a dry run, so that is decided here.
	hostPillar, err := h.compilePillar(ctx, target, want.Pillar)
	if err != nil {
		return got, err
	}
	got.env = h.buildEnv(target, hostPillar, want.scope)
	h.env = got.env
	got.env.setMode(h.isDry(want, got.env), want.Failhard)
	if err := h.configureRunner(got.env); err != nil {
		return got, err
	}

	// Top: which SLS the host gets.
	if want.stopAfter == topStage {
		got.top, got.explained, err = tops.Preview(ctx, h.tops, got.env.top)
		return got, err
	}
	if got.top, err = h.resolveTop(ctx, got.env, want); err != nil {
		return got, err
	}

	// Render: SLS files to declarations. A check goes on with those that did load, to find all errors at once.
	got.high, err = h.render(ctx, got.env, got.top, want)
	if got.high == nil || want.stopAfter == renderStage || err != nil && want.stopAfter != compileStage {
		return got, err
	}

	// Compile: declarations to ordered chunks.
	chunks, compileErr := h.compile(got.env, got.high, want)
	compileErr = errors.Join(compileErr, h.refuseCiphertext(ctx, got.env.sls, chunks, want.Pillar))
	if got.chunks, err = chunks, errors.Join(err, compileErr); err != nil || want.stopAfter == compileStage {
		return got, err
	}

	// Pack: all that the host is given, as one value. Secret stores are read now, since it may not choose what to ask them.
	bundle := h.pack(ctx, got.env, got.chunks, want.onlyID)
	if err := h.readAhead(ctx, got.env, bundle); err != nil {
		return got, err
	}

	// Pin: a saved plan records the bundle, and one that is being applied must still match it.
	if err := h.plan.pin(ctx, got.env, bundle); err != nil {
		return got, err
	}

	// Apply: the runner streams the results.
	got.returns, err = h.apply(ctx, bundle, wire.Locking{Queue: want.Queue.Or(h.settings.Queue), NoLock: want.Concurrent})
	return got, err
}

func (h *hostRun) compilePillar(ctx context.Context, target data.Target, override *data.Map) (*data.Map, error) {
	defer h.timed(h.host, "compile the pillar")()
	return pillar.CompileIn(ctx, h.pillar, h.siteEnv(target), data.Clone(override))
}

// isDry decides whether the states are only predicted. test= beats a grain or the pillar, which beat the config.
func (h *hostRun) isDry(want request, env *hostEnv) bool {
	dry := h.function.Is(module.AlwaysDry) || meansDryRun(want.Test) ||
		want.Test == nil && (env.sls.Test || setsTest(env.sls.Grains, env.sls.Pillar))
	if h.predicts = dry; dry {
		h.dry.Store(true)
	}
	return dry
}

// meansDryRun reads test= as Salt does: anything but False, or nothing, is a dry run.
func meansDryRun(test data.Value) bool { return test != nil && test != false }

func setsTest(grains, pillar *data.Map) bool {
	for _, source := range []data.Value{grains, pillar, pillar.Map("master")} {
		if value, ok := nested.Step(source, "test"); ok {
			return value == true
		}
	}
	return false
}

// errNoStates is a highstate to which nothing is assigned.
var errNoStates = errors.New("neither the top file nor a master top assigns any states to this host")

func (h *hostRun) resolveTop(ctx context.Context, env *hostEnv, want request) (*data.Map, error) {
	switch {
	case want.data != nil:
		return nil, nil
	case len(want.mods) > 0:
		return data.NewMap(cmp.Or(env.sls.Saltenv, "base"), want.mods), nil
	case want.mods != nil:
		return nil, errors.New("the list of SLS names is empty")
	}
	defer h.timed(h.host, "work out the top")()
	leniency := topfile.Strict
	if want.stopAfter == renderStage {
		leniency = topfile.PassRetired // the states are only shown
	}
	assigned, err := tops.ResolveIn(ctx, h.tops, env.top, want.topFile, leniency)
	if err != nil {
		return nil, err
	}
	top := new(data.Map)
	for saltenv, value := range assigned.All() {
		names, _ := data.Items(value)
		if want.whitelist != nil {
			names = slices.DeleteFunc(slices.Clone(names), func(name data.Value) bool {
				return !slices.ContainsFunc(want.whitelist, func(pattern string) bool { return glob.Match(pattern, data.Str(name)) })
			})
		}
		if len(names) > 0 {
			top.Set(saltenv, names)
		}
	}
	if top.Len() == 0 {
		return nil, fmt.Errorf("%w (file_roots is %s)", errNoStates, data.Repr(h.site.Config.Opts.Get("file_roots")))
	}
	return top, nil
}

// render may return what did load beside an error.
func (h *hostRun) render(ctx context.Context, env *hostEnv, top *data.Map, want request) (high *compile.High, err error) {
	defer h.timed(h.host, "render the states")()
	if want.text != "" {
		if want.data, err = renderText(ctx, env.sls, want.text); err != nil {
			return nil, err
		}
	}
	if want.data != nil {
		high, err = compile.FromData(data.Clone(want.data))
	} else {
		high, err = compile.Load(ctx, h.forRendering(env.sls), top)
	}
	if high != nil && want.Exclude != nil {
		if excludeErr := high.Exclude(ctx, env.sls.Files, data.Clone(want.Exclude)); excludeErr != nil {
			err = errors.Join(err, fmt.Errorf("exclude: %w", excludeErr))
		}
	}
	return high, errors.Join(err, h.grainErr())
}

func (h *hostRun) compile(env *hostEnv, high *compile.High, want request) ([]state.Chunk, error) {
	defer h.timed(h.host, "compile the states")()
	chunks, err := high.Chunks()
	if want.data != nil && env.sls.Saltenv != "" {
		for _, chunk := range chunks {
			chunk.Low.Set("__env__", env.sls.Saltenv) // they come from no file that would say
		}
	}
	return chunks, err
}
