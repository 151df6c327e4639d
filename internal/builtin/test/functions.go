package test

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	// Those that people use to see whether a host answers must reach it.
	module.Register("test.ping", module.ReadsHost, struct{}{}, ping, module.NoPillar, module.ProvesHost)
	module.Register("test.version", module.ReadsHost, struct{}{}, version, module.NoPillar, module.ProvesHost)
	module.Register("test.sleep", module.ReadsHost, sleepArgs{}, sleep, module.NoPillar, module.ProvesHost, module.Volatile)
	module.Register("test.rand_sleep", module.ReadsHost, randSleepArgs{Max: 60}, randSleep, module.NoPillar, module.ProvesHost, module.Volatile)
	module.Register("test.echo", module.Pure, echoArgs{}, echo, module.NoPillar, module.ProvesHost)
	module.Register("test.outputter", module.Pure, dataArgs{}, outputter, module.NoPillar, module.ProvesHost)
	module.Register("test.true", module.Pure, struct{}{}, alwaysTrue, module.NoPillar, module.ProvesHost)
	module.Register("test.false", module.Pure, struct{}{}, alwaysFalse, module.NoPillar, module.ProvesHost)
	module.Register("test.arg", module.Pure, anyArgs{}, showArgs, module.NoPillar, module.ProvesHost)
	module.Register("test.arg_clean", module.Pure, anyArgs{}, showArgs, module.NoPillar, module.ProvesHost)
	module.Register("test.arg_repr", module.Pure, anyArgs{}, showRepr, module.NoPillar, module.ProvesHost)
	module.Register("test.kwarg", module.Pure, keywordArgs{}, showKeywords, module.NoPillar, module.ProvesHost)
	module.Register("test.retcode", module.Pure, retcodeArgs{Code: 42}, retcode, module.NoPillar, module.ProvesHost)
	module.Register("test.exception", module.Pure, exceptionArgs{Message: "Test Exception"}, exception, module.NoPillar, module.ProvesHost)
	module.Register("test.raise_exception", module.Pure, raiseArgs{}, raise, module.NoPillar, module.ProvesHost)
	module.Register("test.assertion", module.Pure, assertionArgs{}, assertion, module.NoPillar, module.ProvesHost)
}

// ping returns True from the host.
func ping(context.Context, *module.Env, struct{}) (bool, error) { return true, nil }

// version returns the version of Salt that xssh stands in for.
func version(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	return env.Grains.Text("saltversion"), nil
}

// alwaysTrue returns True.
func alwaysTrue(context.Context, *module.Env, struct{}) (bool, error) { return true, nil }

// alwaysFalse returns False.
func alwaysFalse(context.Context, *module.Env, struct{}) (bool, error) { return false, nil }

type sleepArgs struct {
	Seconds float64 `arg:"length,required"` // How many seconds.
}

// sleep waits on the host, then returns True.
func sleep(ctx context.Context, _ *module.Env, a sleepArgs) (bool, error) {
	err := clock.Sleep(ctx, clock.Seconds(a.Seconds))
	return err == nil, err
}

type randSleepArgs struct {
	Max float64 `arg:"max"` // The most seconds.
}

// randSleep waits for a random time, then returns True.
func randSleep(ctx context.Context, env *module.Env, a randSleepArgs) (bool, error) {
	return sleep(ctx, env, sleepArgs{a.Max * rand.Float64()})
}

type echoArgs struct {
	Text data.Value `arg:"text,required"` // What to return.
}

// echo returns its argument.
func echo(_ context.Context, _ *module.Env, a echoArgs) (data.Value, error) { return a.Text, nil }

type dataArgs struct {
	Data data.Value `arg:"data,required"` // What to return.
}

// outputter returns its argument, for trying an output format.
func outputter(_ context.Context, _ *module.Env, a dataArgs) (data.Value, error) { return a.Data, nil }

type keywordArgs struct {
	Keywords *data.Map `arg:"kwargs,extra"` // Any keyword arguments.
}

type anyArgs struct {
	Positional []data.Value `arg:"args,rest"` // Any positional arguments.
	keywordArgs
}

// showArgs returns its arguments as they were understood.
func showArgs(_ context.Context, _ *module.Env, a anyArgs) (*data.Map, error) {
	return data.NewMap("args", a.Positional, "kwargs", a.Keywords), nil
}

// showRepr returns its arguments as Python would print them.
func showRepr(_ context.Context, _ *module.Env, a anyArgs) (*data.Map, error) {
	return data.NewMap("args", data.Repr(data.Tuple(a.Positional)), "kwargs", data.Repr(a.Keywords.Copy())), nil
}

// showKeywords returns its keyword arguments.
func showKeywords(_ context.Context, _ *module.Env, a keywordArgs) (*data.Map, error) {
	return a.Keywords, nil
}

type retcodeArgs struct {
	Code int `arg:"code"` // Anything but 0 counts as a failure.
}

// retcode returns True, and fails the host.
func retcode(ctx context.Context, _ *module.Env, a retcodeArgs) (bool, error) {
	if a.Code != 0 {
		module.MarkFailed(ctx)
	}
	return true, nil
}

type exceptionArgs struct {
	Message string `arg:"message"` // The text of the error.
}

// exception fails with a message; in a template, that stops the render.
func exception(_ context.Context, _ *module.Env, a exceptionArgs) (data.Value, error) {
	return nil, errors.New(a.Message)
}

type raiseArgs struct {
	Name string `arg:"name,required"` // The name of a Python exception.
	anyArgs
}

// raise fails with an exception's name and arguments; in a template, that stops the render.
func raise(_ context.Context, _ *module.Env, a raiseArgs) (data.Value, error) {
	message := a.Name
	for _, value := range a.Positional {
		message += ": " + data.Str(value)
	}
	return nil, errors.New(message)
}

type assertionArgs struct {
	Holds data.Value `arg:"assertion,required"` // What must be true.
}

// assertion fails unless its argument is true.
func assertion(_ context.Context, _ *module.Env, a assertionArgs) (data.Value, error) {
	if !data.Truth(a.Holds) {
		return nil, errors.New("the assertion is false")
	}
	return nil, nil
}
