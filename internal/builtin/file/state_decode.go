package file

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.decode", Decode{Checksum: "md5"}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Decode writes base64 data to a file.
type Decode struct {
	Name           string `arg:"name,required"`   // The file's path.
	EncodedData    string `arg:"encoded_data"`    // The data, in base64.
	ContentsPillar string `arg:"contents_pillar"` // The pillar key that holds it.
	Checksum       string `arg:"checksum"`        // The type of the hashes that are reported.

	_ struct{} `inert:"encoding_type"`
}

// Precheck implements [state.Prechecker].
func (s Decode) Precheck() error {
	if (s.EncodedData == "") == (s.ContentsPillar == "") {
		return errors.New("exactly one of encoded_data and contents_pillar is required")
	}
	return hostfs.CheckAbsolute(s.Name)
}

// Edits implements [state.Editor].
func (s Decode) Edits(*module.Env) []string { return []string{s.Name} }

func (s Decode) decoded(env *module.Env) ([]byte, error) {
	if s.ContentsPillar != "" {
		// Asked for as a list, so that a null is refused.
		value, err := lookUp(env.Pillar, "pillar key", data.NewList(s.ContentsPillar), ":")
		if err != nil {
			return nil, err
		}
		s.EncodedData = data.Str(value)
	}
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s.EncodedData), ""))
}

// Plan implements [state.State].
func (s Decode) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	decoded, err := s.decoded(env)
	if err != nil {
		return nil, err
	}
	want, err := fetch.SumOf(s.Checksum, strings.NewReader(string(decoded)))
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	p.FinishWrite(path)
	old, err := sumIfAny(s.Checksum, path)
	if err != nil || old == want.Hex && p.Empty() {
		return p, err
	}
	p.Add("write "+path, func(ctx context.Context) error { return hostfs.WriteText(ctx, path, string(decoded)) }).Reports("old", old).Reports("new", want.Hex)
	return p, nil
}
