package npm

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/builtin/git"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/state"
)

// Missing returns those of the specs that are not met: each a name with perhaps a version, range or tag, or a path or URL.
func (n npm) Missing(ctx context.Context, specs []string) (missing []string, err error) {
	installed, err := n.List(ctx)
	if err != nil {
		return nil, err
	}
	bare, _ := git.CutLogins(specs)
	for i, spec := range bare {
		switch met, err := n.meets(ctx, installed, spec); {
		case err != nil:
			return nil, err
		case !met:
			missing = append(missing, specs[i])
		}
	}
	return missing, nil
}

// cutVersion splits a spec such as @scope/name@^1.2.
func cutVersion(spec string) (name, version string) {
	if at := strings.LastIndex(spec, "@"); at > 0 {
		return spec[:at], spec[at+1:]
	}
	return spec, ""
}

// recognizable reports whether npm ls is sure to show a spec as met once it is installed. It need not for a
// URL, a repository or an alias, which npm lists under the name and address that it resolved them to.
func (n npm) recognizable(spec string) bool {
	if local, ok := n.manifest(spec); ok {
		return local.Version != ""
	}
	return registrySpec().MatchString(spec) && !strings.HasSuffix(spec, ".tgz")
}

var registrySpec = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(@[^/:]+/)?[^./:][^/:]*$`) })

// tagKey is a spec whose tag the registry was asked about.
type tagKey string

func (n npm) meets(ctx context.Context, installed map[string]Package, spec string) (bool, error) {
	name, version := cutVersion(spec)
	if local, ok := n.manifest(spec); ok {
		name, version = local.Name, local.Version
	} else if strings.Contains(spec, ":") {
		for _, have := range installed {
			resolved, _ := git.CutLogins([]string{have.Resolved})
			if origin, _, _ := strings.Cut(resolved[0], "#"); resolved[0] == spec || origin == spec {
				return true, nil
			}
		}
		return false, nil
	}
	have, there := installed[name]
	if !there || version == "" || version == have.Version {
		return there, nil
	}
	if isTag := strings.IndexAny(strings.TrimPrefix(version, "v"), "0123456789^~<>=*") != 0; isTag {
		printed, err := state.Once(ctx, tagKey(spec), func() (string, error) { return n.run(ctx, "view", spec, "version") })
		return strings.Trim(printed, "\" \n") == have.Version, err
	}
	matching, err := n.List(ctx, name+"@"+version)
	return matching[name].Version != "", err
}

// manifest reads the name and version of a package that is a folder or a tarball on the host.
func (n npm) manifest(spec string) (p Package, ok bool) {
	path := strings.TrimPrefix(spec, "file:")
	if strings.HasPrefix(path, ".") {
		path = filepath.Join(n.Dir, path)
	}
	if hostfs.IsDir(path) {
		path += "/package.json"
	}
	file, err := os.Open(path)
	if err != nil {
		return p, false
	}
	defer file.Close()
	var content io.Reader = file
	if filepath.Base(path) != "package.json" {
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			return p, false
		}
		archive := tar.NewReader(unzipped)
		for header, err := archive.Next(); err == nil; header, err = archive.Next() {
			if _, name, _ := strings.Cut(header.Name, "/"); name == "package.json" {
				break
			}
		}
		content = archive
	}
	err = json.NewDecoder(content).Decode(&p)
	return p, err == nil && filepath.IsAbs(path)
}
