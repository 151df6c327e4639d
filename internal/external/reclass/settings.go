package reclass

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// settings are reclass's own, under its names.
type settings struct {
	Storage    string     `arg:"storage_type"`
	Base       string     `arg:"inventory_base_uri"`
	NodesURI   data.Value `arg:"nodes_uri"`
	ClassesURI data.Value `arg:"classes_uri"`

	ComposeNodeName   bool     `arg:"compose_node_name"`
	Mappings          []string `arg:"class_mappings"`
	MappingsMatchPath bool     `arg:"class_mappings_match_path"`
	Environment       string   `arg:"default_environment"`
	Automatic         bool     `arg:"automatic_parameters"`
	EarlyKey          any      `arg:"scalar_parameters"`
	SeesPillar        bool     `arg:"propagate_pillar_data_to_reclass"`

	ScalarOverMap  bool `arg:"allow_scalar_over_dict"`
	ScalarOverList bool `arg:"allow_scalar_over_list"`
	ListOverScalar bool `arg:"allow_list_over_scalar"`
	MapOverScalar  bool `arg:"allow_dict_over_scalar"`
	NullOverAll    bool `arg:"allow_none_override"`
	StrictConstant bool `arg:"strict_constant_parameters"`

	ForgiveOverwritten bool     `arg:"ignore_overwritten_missing_references|ignore_overwritten_missing_reference"`
	SkipMissingClass   bool     `arg:"ignore_class_notfound"`
	SkipMissingLike    []string `arg:"ignore_class_notfound_regexp"`
	WarnMissingClass   bool     `arg:"ignore_class_notfound_warning"`
	SkipBrokenNode     bool     `arg:"inventory_ignore_failed_node"`
	SkipBrokenExport   bool     `arg:"inventory_ignore_failed_render"`

	Delimiter      string   `arg:"delimiter"`
	OverridePrefix string   `arg:"dict_key_override_prefix"`
	ConstantPrefix string   `arg:"dict_key_constant_prefix"`
	Escape         string   `arg:"escape_character"`
	ReferenceMarks []string `arg:"reference_sentinels"`
	QueryMarks     []string `arg:"export_sentinels"`

	_ struct{} `inert:"reclass_source_path group_errors pretty_print output no_refs" unknown:"warn"`

	nodesDir, classesDir string
	classesDirByEnv      map[string]string
}

func parseSettings(given data.Value, defaultBase string) (s settings, warnings []string, err error) {
	s = settings{
		Storage: "yaml_fs", Base: defaultBase, Environment: "base", Automatic: true, StrictConstant: true,
		ForgiveOverwritten: true, SkipMissingLike: []string{".*"}, WarnMissingClass: true,
		Delimiter: ":", OverridePrefix: "~", ConstantPrefix: "=", Escape: `\`,
		ReferenceMarks: []string{"${", "}"}, QueryMarks: []string{"$[", "]"},
	}
	var keywords *data.Map
	if err := arg.Decode(&keywords, given); err != nil {
		return s, nil, fmt.Errorf("the settings %w", err)
	}
	if warnings, err = arg.Bind(&s, arg.List{Keywords: keywords}); err != nil {
		return s, nil, err
	}
	if len(s.ReferenceMarks) != 2 || len(s.QueryMarks) != 2 {
		return s, nil, errors.New("reference_sentinels and export_sentinels must each be a list of an opening and a closing mark")
	}
	for _, mark := range []string{s.Delimiter, s.OverridePrefix, s.ConstantPrefix, s.Escape, s.ReferenceMarks[0], s.ReferenceMarks[1], s.QueryMarks[0], s.QueryMarks[1]} {
		if mark == "" {
			return s, nil, errors.New("a delimiter, prefix, sentinel or escape character cannot be empty")
		}
	}
	err = s.placeFolders()
	return s, warnings, err
}

func (s *settings) placeFolders() (err error) {
	switch s.Storage {
	case "mixed":
		err = s.placeMixedFolders()
	case "yaml_fs":
		nodes, classes := "nodes", "classes"
		if err := errors.Join(arg.Decode(&nodes, s.NodesURI), arg.Decode(&classes, s.ClassesURI)); err != nil {
			return fmt.Errorf("nodes_uri or classes_uri %w", err)
		}
		s.nodesDir, s.classesDir = below(s.Base, nodes), below(s.Base, classes)
	default:
		return unsupportedStorage(s.Storage)
	}
	if err == nil && (hostfs.Within(s.nodesDir, s.classesDir) || hostfs.Within(s.classesDir, s.nodesDir)) {
		err = fmt.Errorf("the folders for nodes (%s) and classes (%s) overlap", s.nodesDir, s.classesDir)
	}
	// Settings that name the same folders in other words share one inventory.
	s.Storage, s.Base, s.NodesURI, s.ClassesURI = "", "", nil, nil
	return err
}

// placeMixedFolders reads the storage type that lets an environment have classes of its own.
func (s *settings) placeMixedFolders() (err error) {
	folder := func(place *data.Map) string {
		if kind := place.Text("storage_type"); kind != "yaml_fs" {
			err = unsupportedStorage(kind)
		} else if place.Text("uri") == "" {
			err = errors.New("with storage_type mixed, nodes_uri and classes_uri each need a uri")
		}
		return below(".", place.Text("uri"))
	}
	nodes, _ := s.NodesURI.(*data.Map)
	classes, _ := s.ClassesURI.(*data.Map)
	s.nodesDir, s.classesDir, s.classesDirByEnv = folder(nodes), folder(classes), map[string]string{}
	var overrides arg.Pairs
	if err := overrides.Decode(classes.Get("env_overrides")); err != nil {
		return fmt.Errorf("env_overrides %w", err)
	}
	for _, environment := range overrides.Keys() {
		place := classes.Copy()
		place.Update(overrides.Map.Map(environment))
		s.classesDirByEnv[data.Str(environment)] = folder(place)
	}
	return err
}

func unsupportedStorage(kind string) error {
	return fmt.Errorf("xssh does not support the storage_type %q: check the files out and use yaml_fs", kind)
}

func below(base, path string) string {
	if path = hostfs.Expand(path); !filepath.IsAbs(path) {
		path = filepath.Join(hostfs.Expand(base), path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
