package controller

import (
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// chunkIndex finds the chunk behind a result. It is built on first use, which most runs never make.
type chunkIndex struct {
	chunks []state.Chunk
	byTag  map[string]state.Chunk
}

// find returns the zero chunk for a tag that the host was not sent.
func (x *chunkIndex) find(key string) state.Chunk {
	if x.byTag == nil {
		x.byTag = make(map[string]state.Chunk, 2*len(x.chunks))
		for _, chunk := range x.chunks {
			for _, tag := range []string{chunk.Tag(), chunk.ListenerTag()} {
				if _, taken := x.byTag[tag]; !taken {
					x.byTag[tag] = chunk
				}
			}
		}
	}
	return x.byTag[key]
}

// locate gives a failed state's result its file and line. They are never the host's word.
func (x *chunkIndex) locate(event outcome.Event) {
	if event.Return.Has(outcome.SourceKey) {
		event.Return.Delete(outcome.SourceKey)
	}
	if outcome.VerdictOf(event.Return) != outcome.Failed {
		return
	}
	if pos := x.find(event.Tag).Pos; pos.File != "" {
		event.Return.Set(outcome.SourceKey, pos.String())
	}
}
