package site

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/roots"
)

// withoutPrivateFiles returns the file roots less all that the config names and that a host must not read.
func (s *Site) withoutPrivateFiles() *roots.Roots {
	opts := s.Config.Opts
	beside := func(name string) string { return filepath.Join(s.Config.Dir, name) }
	setting := func(key string) string { return hostfs.Expand(opts.Text(key)) }

	config := []string{"Saltfile", beside("Saltfile"), beside("master"), beside("master.d"), beside("minion"), beside("minion.d"), setting("ssh_config_file")}
	for _, key := range opts.Keys() {
		config = append(config, s.Config.Pos(data.Str(key)).File)
	}
	var included []string
	_ = arg.Decode(&included, opts.Get("include")) // reading the config has checked it
	for _, pattern := range included {
		if pattern = hostfs.Expand(pattern); !filepath.IsAbs(pattern) {
			pattern = beside(pattern)
		}
		config = append(config, pattern)
	}
	keys := []string{setting("pki_dir"), setting("ssh_priv"), setting("pass_gnupghome"), os.Getenv("SOPS_AGE_KEY_FILE")}
	for _, cipher := range []string{"gpg", "age"} {
		keys = append(keys, cmp.Or(setting(cipher+"_keydir"), beside(cipher+"keys")))
	}
	return s.Files.
		Withholding("the config", config...).
		Withholding("the keys", keys...).
		Withholding("a store of secrets", append(s.Stores.Files(), setting("pass_dir"), os.Getenv("PASSWORD_STORE_DIR"))...).
		Withholding("the roster", beside("roster"), beside("roster.d"), setting("roster_file"), setting("roster_dir")).
		Withholding("what the controller records", setting("cachedir"), setting("ssh_log_file"), setting("output_file")).
		Withholding("pillar_roots", s.PillarFiles.Patterns()...)
}

// Withholding returns a copy of the site that keeps further files and folders from hosts. kind says what they are part of.
// One that is a file root, or holds one, is still served, since the states are there too.
func (s *Site) Withholding(kind string, paths []string) *Site {
	fileRoots := s.Files.Patterns()
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		absolute, _ := filepath.Abs(path)
		return slices.ContainsFunc(fileRoots, func(root string) bool { return hostfs.Within(root, absolute) })
	})
	derived := *s
	derived.HostFiles = s.HostFiles.Withholding(kind, paths...)
	return &derived
}
