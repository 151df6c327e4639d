package roster

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site"
)

// withholding returns a copy of the site that serves no host the roster's private keys or the inventory's files.
func (r *Roster) withholding(s *site.Site) *site.Site {
	var keys []string
	for _, host := range r.Hosts {
		keys = append(keys, host.fields.keyFiles()...)
	}
	defaults := hostFields{KeyFile: s.Config.Opts.Map("roster_defaults").Text("priv")}
	return s.Withholding("the keys", append(keys, defaults.keyFiles()...)).Withholding("the roster", inventoryFiles(s))
}

var (
	identityOption = regexp.MustCompile(`(?i)^\s*IdentityFile[\s=]+"?([^"]+)`)
	pathToken      = regexp.MustCompile(`%.`)
)

// keyFiles returns the private keys that the fields name, with a glob for a token that only the dialer can fill in.
func (f *hostFields) keyFiles() []string {
	files := []string{f.KeyFile}
	for _, option := range f.SSHOptions {
		if found := identityOption.FindStringSubmatch(option); found != nil {
			files = append(files, found[1])
		}
	}
	for i, file := range files {
		if strings.Contains(file, "%") {
			known := map[string]string{"%%": "%", "%d": hostfs.Expand("~"), "%n": f.Address, "%r": f.User}
			if f.Port != 0 {
				known["%p"] = strconv.Itoa(f.Port)
			}
			file = pathToken.ReplaceAllStringFunc(file, func(token string) string { return cmp.Or(known[token], "*") })
		}
		files[i] = hostfs.Expand(file)
	}
	return files
}

// inventoryFiles takes settings that have been read without a fault.
func inventoryFiles(s *site.Site) []string {
	var files []string
	if names, _ := asNames(s.Config.Opts.Get("roster")); slices.Contains(names, "terraform") {
		files = append(files, "terraform.tfstate", "terraform.tfstate.backup")
	}
	var items []*data.Map
	_ = arg.Decode(&items, s.Config.Opts.Get("ext_inventory"))
	for _, item := range items {
		for name, settings := range item.All() {
			switch name {
			case "yaml", "ansible":
				path, _ := findFile(s, settings)
				files = append(files, path)
				if name == "ansible" {
					files = append(files, filepath.Join(filepath.Dir(path), "host_vars"), filepath.Join(filepath.Dir(path), "group_vars"))
				}
			case "reclass":
				if inventory, err := reclass.ForSite(s, settings); err == nil {
					files = append(files, inventory.Dirs()...)
				}
			case "saltclass":
				if inventory, err := saltclass.ForSite(s, settings); err == nil {
					files = append(files, inventory.Dirs()...)
				}
			}
		}
	}
	return files
}
