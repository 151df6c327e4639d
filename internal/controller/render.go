package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	command("state.render", renderArgs{}, renderFile, module.CompilesStates, module.Offline)
}

type renderArgs struct {
	Path string `arg:"path,required"` // The file's path on the host.
	applyArgs
}

const largestRendered = 16 << 20

// renderFile gives the text that a file state would write to a path, and writes nothing.
//
//manual:idle test queue concurrent failhard
func renderFile(ctx context.Context, h *hostRun, a renderArgs) (data.Value, error) {
	compiled := h.compileSide(ctx, a.request().upTo(compileStage), a.Path)
	if err := errors.Join(append(compiled.needs, compiled.err)...); err != nil {
		return nil, err
	}
	writers := compiled.Writers(a.Path)
	if len(writers) == 0 {
		return nil, compiled.nothingWrites(a.Path)
	}
	var text string
	for i, writer := range writers {
		own, err := contentOf(ctx, compiled.Snapshot, writer.Parts[0])
		if err != nil {
			return nil, diag.Errorf(writer.Pos, "%q: %w", writer.ID(), err)
		}
		if i > 0 && own != text {
			return nil, diag.Errorf(writer.Pos, "%q and %q give %s different contents", writers[0].ID(), writer.ID(), a.Path)
		}
		if text = own; writer.Parts[0].Unknown != "" {
			h.site.Log.Warn("a real run may render "+a.Path+" differently: "+writer.Parts[0].Unknown, "host", h.host.ID)
		}
	}
	if !utf8.ValidString(text) {
		return data.Bytes(text), nil
	}
	return text, nil
}

func contentOf(ctx context.Context, compiled *snapshot.Snapshot, part snapshot.Part) (string, error) {
	switch {
	case part.Err == nil && !part.Rendered():
		return "", fmt.Errorf("only the run can tell the content of %s: %s", part.Path, part.Unknown)
	case part.Info.Size > largestRendered && part.Source.Path != "":
		return "", fmt.Errorf("%s is a copy of %s, which is larger than %d MB", part.Path, part.Source, largestRendered>>20)
	}
	return compiled.Content(ctx, part)
}

func (s side) nothingWrites(path string) error {
	var names []string
	for _, state := range s.States {
		name := state.Low.Text("name")
		if name == path && state.Bound == nil {
			return errors.Join(s.Faults...)
		} else if name == path {
			return diag.Errorf(state.Pos, "%q (%s) does not give %s a whole content", state.ID(), state.Chunk.Function(), path)
		} else if strings.HasPrefix(name, "/") {
			names = append(names, name)
		}
	}
	return fmt.Errorf("no file state of this host writes %s%s", path, diag.Suggest(path, names))
}
