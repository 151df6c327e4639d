package roster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// reachSettings is what the config says about reaching any host.
type reachSettings struct {
	AcceptNewKeys  bool   `arg:"ignore_host_keys"`
	IgnoreKeys     bool   `arg:"no_host_keys"`
	KnownHosts     string `arg:"known_hosts_file"`
	UseHomeKey     bool   `arg:"ssh_use_home_key"`
	Wipe           bool   `arg:"ssh_wipe"`
	RandomThinDir  bool   `arg:"rand_thin_dir"`
	ForcePreFlight bool   `arg:"ssh_run_pre_flight"`
}

// NewDialer returns a dialer that follows the config's ssh_config_file. The caller closes it.
func (r *Roster) NewDialer() *sshrun.Dialer {
	return &sshrun.Dialer{ConfigFile: r.site.Config.Opts.Text("ssh_config_file"), Warn: func(message string) { r.site.Log.Warn(message) }}
}

// homeKey is what Salt logs in with for the mine, under ssh_use_home_key. Here the mine shares a host's one connection.
const homeKey = "~/.ssh/id_rsa"

// SSH returns what [sshrun.Dialer.Dial] needs: the host's roster fields over the
// config's defaults. It fails if Err is set, or if the config is a minion's.
// A password that is an sdb:// address is looked up now.
func (h *Host) SSH() (sshrun.Host, error) { return h.login(context.Background()) }

func (h *Host) login(ctx context.Context) (sshrun.Host, error) {
	host, err := h.withPasswords(ctx)
	if err != nil {
		return sshrun.Host{}, err
	}
	s := h.roster.reach
	if h.roster.site.Config.Masterless {
		return sshrun.Host{}, errors.New("this folder has only a minion config, which does not say how to reach hosts: add a master config, which may be empty, or use --local")
	}
	login := sshrun.Host{
		Address: host.Address, Port: host.Port, User: host.User, Password: host.Password,
		KeyFile: host.KeyFile, KeyPassphrase: host.KeyPassphrase, IdentitiesOnly: host.IdentitiesOnly,
		Timeout: clock.Seconds(host.Timeout),
		Options: host.SSHOptions, RemoteForwards: host.RemoteForwards,
		KnownHostsFile: hostfs.Expand(s.KnownHosts),
	}
	if s.UseHomeKey && exists(hostfs.Expand(homeKey)) {
		login.Options = append(slices.Clip(login.Options), "IdentityFile="+homeKey)
	}
	switch {
	case s.IgnoreKeys:
		login.HostKeys = sshrun.IgnoreHostKeys
	case s.AcceptNewKeys:
		login.HostKeys = sshrun.AcceptNewHostKey
	}
	return login, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Runner returns what [thin.Start] needs, such as sudo and thin_dir.
// It fails if Err is set, or if the host's ssh_pre_flight script cannot be read.
func (h *Host) Runner() (thin.Options, error) {
	host, err := h.withPasswords(context.Background())
	if err != nil {
		return thin.Options{}, err
	}
	s := h.roster.reach
	options := thin.Options{
		Sudo: host.Sudo, SudoUser: host.SudoUser, SudoPassword: host.Password, Terminal: host.TTY,
		Dir: host.ThinDir, RandomDir: s.RandomThinDir,
		Wipe:  (s.Wipe || s.RandomThinDir) && !host.DisableWipe,
		Umask: host.CmdUmask, Path: host.SetPath,
		PreFlightArgs: host.PreFlightArgs, ForcePreFlight: s.ForcePreFlight,
		Log: h.roster.site.Log.With("host", host.ID),
	}
	if _, err := os.UserCacheDir(); err != nil {
		options.CacheDir = h.roster.site.Config.CachePath()
	}
	if host.PreFlight != "" {
		script, err := textenc.ReadFile(hostfs.Expand(host.PreFlight))
		if err != nil {
			return options, fmt.Errorf("ssh_pre_flight: %w", err)
		}
		// The shell takes a carriage return for a part of the line's last word.
		options.PreFlight = []byte(strings.ReplaceAll(script, "\r\n", "\n"))
	}
	return options, nil
}
