package mount

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
)

// hideSecrets gives the command those secrets that the filesystem's helper can take outside argv, and returns the options that are left.
func hideSecrets(command *shell.Command, fstype string, options Options) (left Options) {
	cifs := slices.Contains([]string{"cifs", "smb3", "auto", ""}, fstype)
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); {
		case value == "":
			left = append(left, option)
		case cifs && (name == "password" || name == "pass"):
			command.Env = append(command.Env, "PASSWD="+value)
		case cifs && name == "password2" && helperKnows("mount.cifs", "PASSWD2"):
			command.Env = append(command.Env, "PASSWD2="+value)
		// Another user could not open the pipe by name.
		case fstype == "ceph" && name == "secret" && command.User == "" && helperKnows("mount.ceph", "secretfile"):
			command.Stdin, left = strings.NewReader(value), append(left, "secretfile=/dev/stdin")
		default:
			left = append(left, option)
		}
	}
	return left
}

// helperKnows looks in the program itself, since one that is too old would mount without the secret and not say so.
func helperKnows(program, word string) bool {
	content, err := os.ReadFile(shell.Which(program))
	return err == nil && bytes.Contains(content, []byte(word))
}
