package mount

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
)

// Options is mount options, written as a list or as one text with commas.
type Options []string

// Decode implements [arg.Decoder].
func (o *Options) Decode(v data.Value) error {
	var parts []string
	err := arg.Decode(&parts, v)
	*o = splitOptions(strings.Join(parts, ","))
	return err
}

// splitOptions keeps a quoted comma, as in an SELinux context.
func splitOptions(text string) (options Options) {
	quoted := false
	for _, option := range strings.FieldsFunc(text, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ',' && !quoted
	}) {
		options = append(options, strings.TrimSpace(option))
	}
	return options
}

func (o Options) String() string {
	if len(o) == 0 {
		return "defaults"
	}
	return strings.Join(o, ",")
}

// Binds reports whether the options make a bind mount.
func (o Options) Binds() bool { return slices.Contains(o, "bind") || slices.Contains(o, "rbind") }

// comparison is the arguments that say how wanted options are compared with the kernel's.
type comparison struct {
	Invisible    Options   `arg:"extra_mount_invisible_options,keyword"` // Options that the kernel does not show.
	Hidden       Options   `arg:"hidden_opts,keyword"`                   // The same.
	InvisibleKey Options   `arg:"extra_mount_invisible_keys,keyword"`    // The names of options that it does not show, whatever their value.
	IgnoredKeys  *data.Map `arg:"extra_mount_ignore_fs_keys,keyword"`    // The same, as a list for each type of filesystem.
	Translations *data.Map `arg:"extra_mount_translate_options,keyword"` // How the kernel spells an option.
}

// unseen is the options that only mount or its helpers read, or that the kernel does not repeat.
const unseen = " _netdev actimeo auto backup-volfile-servers bg bind comment credentials defaults delay_connect direct-io-mode fg group" +
	" intr loop noauto nobootwait nofail nointr nonempty nouser offset owner pass password password2 port private rbind reconnect remount retry" +
	" rprivate rshared rslave secret secretfile shared sizelimit slave soft strictatime transform_symlinks user users "

// Lacking returns the wanted options that a mount does not have.
func (c comparison) Lacking(env *module.Env, m Mount, wanted Options) (lacking Options) {
	var ignored Options
	_ = ignored.Decode(c.IgnoredKeys.Get(m.Type)) // what is no list ignores nothing
	var active []string
	for _, option := range m.AllOptions() {
		active = append(active, spelling(env, option))
	}
	for _, option := range wanted {
		name, _, _ := strings.Cut(option, "=")
		shown := spelling(env, option)
		if c.Translations.Has(option) {
			shown = spelling(env, c.Translations.Text(option))
		}
		switch {
		case strings.Contains(unseen, " "+name+" "), strings.HasPrefix(strings.ToLower(name), "x-"), m.Type == "ramfs" && name == "size":
		case slices.Contains(c.Invisible, option), slices.Contains(c.Hidden, option), slices.Contains(c.InvisibleKey, name), slices.Contains(ignored, name):
		case slices.Contains(active, shown), byDefault(env, shown, active):
		default:
			lacking = append(lacking, option)
		}
	}
	return lacking
}

// wouldShow reports whether a mount is sure to show an option that it has.
// Many others are accepted by the kernel and then left out, or spelt in another way.
func (m Mount) wouldShow(option string) bool {
	switch name, _, _ := strings.Cut(option, "="); name {
	case "ro", "rw", "exec", "noexec", "suid", "nosuid", "dev", "nodev":
		return true
	case "mode", "uid", "gid", "size":
		return m.Type == "tmpfs"
	case "subvol":
		return m.Type == "btrfs"
	}
	return false
}

// byDefault reports whether an option holds because the kernel shows nothing to the contrary.
func byDefault(env *module.Env, option string, active []string) bool {
	switch name, _, _ := strings.Cut(option, "="); option {
	case "exec", "suid", "dev", "atime", "diratime":
		return !slices.Contains(active, "no"+option)
	case "async":
		return !slices.Contains(active, "sync")
	case "uid=0", "gid=0", "mode=1777", spelling(env, "size=50%"):
		return !slices.ContainsFunc(active, func(other string) bool { return strings.HasPrefix(other, name+"=") })
	}
	return false
}

// spelling returns one form for all the ways to write an option.
func spelling(env *module.Env, option string) string {
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case "tcp", "udp":
		return "proto=" + name
	case "nfsvers":
		return "vers=" + value
	case "mode", "umask", "fmask", "dmask", "file_mode", "dir_mode":
		return name + "=" + strings.TrimLeft(value, "0")
	case "subvol":
		return "subvol=" + strings.Trim(value, "/")
	case "size":
		if pages, ok := pagesIn(env, value); ok {
			return "size=" + strconv.FormatInt(pages, 10)
		}
	case "uid":
		if user, err := account.LookupUser(value); err == nil {
			return "uid=" + account.FormatID(user.UID)
		}
	case "gid":
		if group, err := account.LookupGroup(value); err == nil {
			return "gid=" + account.FormatID(group.GID)
		}
	}
	return option
}

// pagesIn rounds a size up to whole pages, as tmpfs does.
func pagesIn(env *module.Env, size string) (int64, bool) {
	digits := strings.TrimRight(size, "kmgtKMGT%")
	bytes, err := strconv.ParseInt(digits, 10, 64)
	switch unit := strings.ToLower(size[len(digits):]); unit {
	case "":
	case "%":
		meminfo, _ := os.ReadFile(env.SystemPath("/proc/meminfo"))
		var total int64
		if fields := strings.Fields(string(meminfo)); len(fields) > 1 {
			total, _ = strconv.ParseInt(fields[1], 10, 64)
		}
		bytes = total * 1024 * bytes / 100
	default:
		bytes <<= 10 * (1 + strings.Index("kmgt", unit))
	}
	page := int64(os.Getpagesize())
	return (bytes + page - 1) / page, err == nil
}
