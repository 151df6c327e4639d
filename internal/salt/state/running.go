package state

import "context"

// Running is what a state may know of its place in the run.
type Running struct {
	Chunk Chunk
	// Required returns the chunks that it requires or watches.
	Required func() []Chunk
	// Pending is the earlier chunks that this dry run has found would change something.
	Pending []Chunk
	// Changed is, for OnWatch, the watched chunks that reported changes.
	Changed []Chunk
	// BeforeChange, if set, is called before the first step. An error fails the state.
	BeforeChange func() error
	// Pin is set in the dry run of a saved plan.
	Pin *Pin
}

type runningKey struct{}

// WithRunning returns the context in which a state is planned and applied.
func WithRunning(ctx context.Context, running Running) context.Context {
	return context.WithValue(ctx, runningKey{}, running)
}

// RunningIn returns what [WithRunning] stored. Outside a run it describes an empty chunk.
func RunningIn(ctx context.Context) Running {
	running, _ := ctx.Value(runningKey{}).(Running)
	if running.Required == nil {
		running.Required = func() []Chunk { return nil }
	}
	return running
}

type stoppingKey struct{}

// WithStopping returns a context for which [Stopping] gives the channel.
func WithStopping(ctx context.Context, stopping <-chan struct{}) context.Context {
	return context.WithValue(ctx, stoppingKey{}, stopping)
}

// Stopping returns a channel that is closed once the run is told to stop. A state under way may finish,
// but should give up a wait, such as for a lock. Outside a run the channel is nil.
func Stopping(ctx context.Context) <-chan struct{} {
	stopping, _ := ctx.Value(stoppingKey{}).(<-chan struct{})
	return stopping
}

type declaredKey struct{}

// WithDeclared returns a context for which [Declared] gives the chunks.
func WithDeclared(ctx context.Context, chunks []Chunk) context.Context {
	return context.WithValue(ctx, declaredKey{}, chunks)
}

// Declared returns all the chunks of the run, so that a state can leave alone what another one manages.
func Declared(ctx context.Context) []Chunk {
	chunks, _ := ctx.Value(declaredKey{}).([]Chunk)
	return chunks
}
