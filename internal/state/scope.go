package state

import "context"

// Scope is where a running state stands among the others.
type Scope struct {
	Self Chunk
	// Required is what Self requires, by its own require or another's require_in.
	Required []Chunk
	// Pending is the earlier states that this dry run has found would change something.
	Pending []Chunk
}

type scopeKey struct{}

// WithScope returns the context in which to plan a state.
func WithScope(ctx context.Context, scope Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeOf returns the scope given to [WithScope]. It is empty for a state that runs alone.
func ScopeOf(ctx context.Context) Scope {
	scope, _ := ctx.Value(scopeKey{}).(Scope)
	return scope
}
