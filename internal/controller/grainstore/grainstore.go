// Package grainstore keeps the grains last seen of each host, for offline runs.
//
// A host's file is JSON: "version", "grains", and "unread", the names of the
// costly grains that no run has asked the host for.
package grainstore

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller/hostfile"
)

const formatVersion = 1

// Store is a folder with a file for each host.
type Store struct{ Dir string }

// Seen is what is known of one host.
type Seen struct {
	Version int       `arg:"version,required"`
	Grains  *data.Map `arg:"grains,required"`
	Unread  []string  `arg:"unread"`
}

// Never reports whether no run has reached the host.
func (s Seen) Never() bool { return s.Version == 0 }

// universal is the grains that a host has, whatever its role. Those that follow from its id are left out.
var universal = strings.Fields(`
	kernel kernelrelease kernelversion kernelparams nodename cpuarch osarch
	os os_family osfullname osrelease osrelease_info osmajorrelease oscodename osfinger
	lsb_distrib_id lsb_distrib_release lsb_distrib_codename
	host localhost domain fqdn fqdns fqdn_ip4 fqdn_ip6 dns ipv4 ipv6 ip_gw ip4_gw ip6_gw
	ip_interfaces ip4_interfaces ip6_interfaces hwaddr_interfaces
	num_cpus cpu_model cpu_flags mem_total swap_total disks ssds gpus num_gpus efi efi-secure-boot virtual
	init systemd machine_id transactional zfs_support locale_info pythonexecutable pythonversion
	uid gid username groupname shell path systempath cwd ps master saltversion saltversioninfo`)

// Load returns what was last saved, and for a host never reached, the grains that every host has, all unread.
func (s Store) Load(id string) (Seen, error) {
	return decode(hostfile.Read(s.Dir, id, formatVersion))
}

func decode(file hostfile.File) (Seen, error) {
	if !file.Exists() {
		return Seen{Grains: new(data.Map), Unread: slices.Clone(universal)}, nil
	}
	var seen Seen
	if err := file.Decode(&seen); err != nil {
		return Seen{}, err
	}
	return seen, nil
}

// Save records a host's grains without reading the lazy ones. A costly grain
// that an earlier run read keeps that value.
func (s Store) Save(id string, grains *data.Map) error {
	// A file that cannot be read or parsed is simply replaced.
	file := hostfile.Read(s.Dir, id, formatVersion)
	before, _ := decode(file)
	known, unread := new(data.Map), []string{}
	for _, key := range grains.Keys() {
		switch {
		case key == "pid": // differs on every run, and would make each one write
		case !grains.IsLazy(key):
			known.Set(key, grains.Get(key))
		case before.Grains.Has(key):
			known.Set(key, before.Grains.Get(key))
		default:
			unread = append(unread, data.Str(key))
		}
	}
	text, err := file.Encode(data.NewMap("grains", known, "unread", unread))
	if err != nil {
		return err
	}
	return file.Write(text)
}
