package roots

import (
	"slices"

	"github.com/xssh/xssh/internal/salt/fileserver"
)

// FilesBelow returns the files below any folder of this machine, as sorted
// paths from it. It follows links, and fails if there is no such folder.
func FilesBelow(folder string) ([]string, error) {
	found := map[string]fileserver.Entry{}
	if err := new(Roots).walk(Folder{Dir: folder}, ".", nil, found); err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range found {
		if !entry.Dir {
			paths = append(paths, entry.Path)
		}
	}
	slices.Sort(paths)
	return paths, nil
}
