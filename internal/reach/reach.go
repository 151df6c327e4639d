// Package reach turns a host's roster fields, and the config's settings for all
// hosts, into what packages sshrun and thin take.
package reach

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// Settings is what the config says about reaching any host.
type Settings struct {
	AcceptNewKeys  bool   `arg:"ignore_host_keys"`
	IgnoreKeys     bool   `arg:"no_host_keys"`
	KnownHosts     string `arg:"known_hosts_file"`
	UseHomeKey     bool   `arg:"ssh_use_home_key"`
	Wipe           bool   `arg:"ssh_wipe"`
	RandomThinDir  bool   `arg:"rand_thin_dir"`
	ForcePreFlight bool   `arg:"ssh_run_pre_flight"`

	site *site.Site
}

// New checks the settings of a site.
func New(s *site.Site) (*Settings, error) {
	settings := &Settings{site: s}
	return settings, s.Config.Decode(settings)
}

// NewDialer returns a dialer that follows the site's ssh_config_file.
func NewDialer(s *site.Site) *sshrun.Dialer {
	return &sshrun.Dialer{ConfigFile: s.Config.Opts.Text("ssh_config_file"), Warn: func(message string) { s.Log.Warn(message) }}
}

// homeKey is what Salt logs in with for the mine, under ssh_use_home_key. Here the mine shares a host's one connection.
const homeKey = "~/.ssh/id_rsa"

// SSH returns how to connect to a host and log in.
func (s *Settings) SSH(host *inventory.Host) sshrun.Host {
	login := sshrun.Host{
		Address: host.Address, Port: host.Port, User: host.User, Password: host.Password,
		KeyFile: host.KeyFile, KeyPassphrase: host.KeyPassphrase, IdentitiesOnly: host.IdentitiesOnly,
		Timeout: time.Duration(host.Timeout * float64(time.Second)),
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
	return login
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Runner returns how to start the runner on a host. It reads the host's ssh_pre_flight script.
func (s *Settings) Runner(host *inventory.Host) (thin.Options, error) {
	options := thin.Options{
		Sudo: host.Sudo, SudoUser: host.SudoUser, SudoPassword: host.Password, Terminal: host.TTY,
		Dir: host.ThinDir, RandomDir: s.RandomThinDir,
		Wipe:  (s.Wipe || s.RandomThinDir) && !host.DisableWipe,
		Umask: host.CmdUmask, Path: host.SetPath,
		PreFlightArgs: host.PreFlightArgs, ForcePreFlight: s.ForcePreFlight,
		Log: s.site.Log.With("host", host.ID),
	}
	if _, err := os.UserCacheDir(); err != nil {
		options.CacheDir = filepath.Join(s.site.Config.Opts.Text("cachedir"), "xssh")
	}
	if host.PreFlight != "" {
		var err error
		if options.PreFlight, err = os.ReadFile(hostfs.Expand(host.PreFlight)); err != nil {
			return options, fmt.Errorf("ssh_pre_flight: %w", err)
		}
	}
	return options, nil
}
