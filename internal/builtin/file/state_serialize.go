package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/serializer"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.serialize", Serialize{Writing: defaultWriting}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Serialize writes data to a file as YAML, JSON, TOML, INI or KEY=VALUE lines.
type Serialize struct {
	Name          string     `arg:"name,required"`  // The file's path.
	Dataset       data.Value `arg:"dataset"`        // The data.
	DatasetPillar string     `arg:"dataset_pillar"` // The pillar key that holds the data.
	Ownership
	Mode             arg.Mode  `arg:"mode"`              // The permissions.
	MakeDirs         bool      `arg:"makedirs"`          // Create missing parent directories.
	MergeIfExists    bool      `arg:"merge_if_exists"`   // Merge the data into what the file holds.
	Serializer       string    `arg:"serializer"`        // One of yaml, json, toml, configparser and keyvalue; yaml unless given.
	Formatter        string    `arg:"formatter"`         // An older name for serializer.
	SerializerOpts   arg.Pairs `arg:"serializer_opts"`   // Options for writing, such as indent.
	DeserializerOpts arg.Pairs `arg:"deserializer_opts"` // Options for reading the file that is merged into.
	textedit.Encoding
	Writing
	Checking

	_ struct{} `inert:"env" unknown:"warn"`
}

func (s Serialize) format(options arg.Pairs) (serializer.Format, error) {
	return serializer.New(cmp.Or(s.Serializer, s.Formatter, "yaml"), options.Map, s.Given())
}

// Validate implements [state.Validator].
func (s Serialize) Validate() error {
	_, err := s.format(s.SerializerOpts)
	if err == nil && s.MergeIfExists {
		_, err = s.format(s.DeserializerOpts)
	}
	return err
}

// Precheck implements [state.Prechecker].
func (s Serialize) Precheck() error {
	switch {
	case s.Serializer != "" && s.Formatter != "":
		return errors.New("only one of serializer and formatter may be given")
	case s.DatasetPillar != "" && data.Truth(s.Dataset):
		return errors.New("only one of dataset and dataset_pillar may be given")
	}
	return hostfs.CheckAbsolute(s.Name)
}

// Edits implements [state.Editor].
func (s Serialize) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Serialize) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	f := wholeFile{Writing: s.Writing, Checking: s.Checking, path: path, makeDirs: s.MakeDirs, fromPillar: s.DatasetPillar != ""}
	if f.skipped() {
		return state.Unchanged("%s does not exist, and create is false", path), nil
	}
	if s.Dataset, err = s.dataset(env); err != nil {
		return nil, err
	}
	if f.perms, err = s.resolve(env); err != nil {
		return nil, err
	}
	f.perms.Mode = s.Mode
	if err := f.look(); err != nil {
		return nil, err
	}
	if f.content, err = s.content(path); err != nil {
		return nil, err
	}
	return f.plan(ctx, env)
}

func (s Serialize) dataset(env *module.Env) (dataset data.Value, err error) {
	if dataset = s.Dataset; s.DatasetPillar != "" {
		dataset, err = lookUp(env.Pillar, "pillar key", s.DatasetPillar, ":")
	}
	if dataset == nil && err == nil {
		err = errors.New("there is no data: give dataset or dataset_pillar")
	}
	return dataset, err
}

// content returns nil if the file holds all the data already, however it is laid out.
func (s Serialize) content(path string) (*content, error) {
	dataset := s.Dataset
	if pairs, ok := dataset.(*data.Map); ok && s.MergeIfExists && strings.EqualFold(cmp.Or(s.Serializer, s.Formatter), "keyvalue") {
		for key, value := range pairs.All() {
			if strings.Contains(data.Str(value), "\n") {
				return nil, fmt.Errorf("the value of %s has several lines, which a later merge would read as other keys", data.Str(key))
			}
		}
	}
	if s.MergeIfExists && hostfs.IsFile(path) {
		present, err := s.read(path)
		if err != nil {
			return nil, fmt.Errorf("cannot merge into the file: %w", err)
		}
		if data.Equal(present, dataset) {
			return nil, nil
		}
		if present != nil {
			old, wasMap := present.(*data.Map)
			given, isMap := dataset.(*data.Map)
			if !wasMap || !isMap {
				return nil, fmt.Errorf("cannot merge %s into %s", data.TypeName(dataset), data.TypeName(present))
			}
			if dataset = nested.Update(data.Clone(old), data.Clone(given), false); data.Equal(dataset, old) {
				return nil, nil
			}
		}
	}
	options := new(data.Map)
	if s.MergeIfExists && data.Truth(s.DeserializerOpts.Get("allow_no_value")) { // what was read must be written back
		options.Set("allow_no_value", true)
	}
	options.Update(s.SerializerOpts.Map)
	format, err := s.format(arg.Pairs{Map: options})
	if err != nil {
		return nil, err
	}
	text, err := format.Dump(dataset)
	if err != nil {
		return nil, err
	}
	text, err = s.ToBytes(text + "\n")
	return &content{text: text}, err
}

func (s Serialize) read(path string) (data.Value, error) {
	format, err := s.format(s.DeserializerOpts)
	if err != nil {
		return nil, err
	}
	text, err := hostfs.ReadEditable(path, s.Encoding)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	return format.Load(path, textenc.Decode(text))
}
