package thin

import (
	"testing"

	"github.com/xssh/xssh/internal/sshtest"
)

func TestUploadOnceThenOneExec(t *testing.T) {
	for name, options := range map[string]sshtest.Options{
		"sftp":    {},
		"no sftp": {NoSFTP: true},
		"noise":   {Noise: "Authorised use only\n{ tip of the day: "},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, options)
			if s := h.start(Options{}); s.Grains().Text("kernel") == "" {
				t.Fatal("the greeting has no grains")
			}
			before := len(h.Commands())
			h.start(Options{})
			if got := len(h.Commands()) - before; got != 1 {
				t.Errorf("a warm start ran %d commands", got)
			}
			if got := h.files(".xssh-ops/*"); len(got) != 1 {
				t.Errorf("the runner's folder holds %q", got)
			}
		})
	}
}
