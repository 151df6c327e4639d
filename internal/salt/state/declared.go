package state

import "context"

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
