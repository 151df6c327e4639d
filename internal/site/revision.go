package site

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

// WorkTree returns the top of the site's own repository, or "". It starts no process.
// That is the config's repository if it also holds a root of base, or else that of the first root which is in one, or else the config's.
func (s *Site) WorkTree() string {
	ofConfig := gitcmd.WorkTree(s.Config.Dir)
	var ofRoots []string
	for _, root := range s.Files.Folders("base") {
		ofRoots = append(ofRoots, gitcmd.WorkTree(root))
	}
	if ofConfig != "" && slices.Contains(ofRoots, ofConfig) {
		return ofConfig
	}
	return cmp.Or(append(ofRoots, ofConfig)...)
}

// Head returns where the site's own repository stands, or the zero value without one.
// The first call runs git, so make it in a goroutine to keep that off a run's path.
func (s *Site) Head(ctx context.Context) (gitcmd.Head, error) {
	type key struct{}
	return memo.Get(s.Shared, key{}, func() (gitcmd.Head, error) {
		top := s.WorkTree()
		if top == "" {
			return gitcmd.Head{}, nil
		}
		head, err := gitcmd.Repo{Dir: top}.Head(ctx, s.Config.Opts.Text("cachedir"), s.Config.Opts.Text("ssh_log_file"))
		if err != nil {
			return head, fmt.Errorf("the commit of %s is unknown: %w", top, err)
		}
		return head, nil
	})
}
