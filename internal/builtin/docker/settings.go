package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
)

// settings is the arguments that describe a container. The tag api gives a field's place in what an inspection returns.
type settings struct {
	Name  string `arg:"name,required"`  // The container.
	Image string `arg:"image,required"` // Its image, which is pulled if the host lacks it.

	Command     command      `arg:"command|cmd" api:"Config.Cmd"`                  // The command, as a list or as one text.
	Entrypoint  command      `arg:"entrypoint" api:"Config.Entrypoint"`            // The entry point, in place of the image's.
	Environment environment  `arg:"environment|env" api:"Config.Env"`              // Variables: a map, or a list of maps or of KEY=VALUE.
	Labels      labels       `arg:"labels|label" api:"Config.Labels"`              // Labels, written as variables are.
	User        string       `arg:"user" api:"Config.User"`                        // The user that runs the command.
	WorkingDir  string       `arg:"working_dir|workdir" api:"Config.WorkingDir"`   // The folder that it runs in.
	Hostname    string       `arg:"hostname" api:"Config.Hostname"`                // The container's host name.
	Domainname  string       `arg:"domainname" api:"Config.Domainname"`            // Its domain.
	TTY         bool         `arg:"tty" api:"Config.Tty"`                          // Give it a terminal.
	StdinOpen   bool         `arg:"stdin_open|interactive" api:"Config.OpenStdin"` // Keep its standard input open.
	Detach      bool         `arg:"detach"`                                        // Do not attach its streams when a client starts it.
	StopSignal  string       `arg:"stop_signal" api:"Config.StopSignal"`           // The signal that stops it.
	StopTimeout arg.Opt[int] `arg:"stop_timeout" api:"Config.StopTimeout"`         // The seconds that it gets to stop.
	Healthcheck healthcheck  `arg:"healthcheck" api:"Config.Healthcheck"`          // A map of test, retries, and in nanoseconds interval, timeout and start_period.

	RestartPolicy restartPolicy `arg:"restart_policy|restart" api:"HostConfig.RestartPolicy"` // no, always, unless-stopped or on-failure:COUNT.
	AutoRemove    bool          `arg:"auto_remove|rm" api:"HostConfig.AutoRemove"`            // Remove it when it exits.
	Init          arg.Opt[bool] `arg:"init" api:"HostConfig.Init"`                            // Run an init process in it.
	Runtime       string        `arg:"runtime" api:"HostConfig.Runtime"`                      // The runtime, such as runc.
	LogConfig     logConfig     `arg:"log_config" api:"HostConfig.LogConfig"`                 // A map of type and config, in place of the next two.
	LogDriver     string        `arg:"log_driver"`                                            // The logging driver.
	LogOptions    options       `arg:"log_opt"`                                               // Its options.

	Binds        binds     `arg:"binds" api:"HostConfig.Binds"`                // Folders and volumes to mount, each as SOURCE:PATH or SOURCE:PATH:ro.
	Volumes      arg.Words `arg:"volumes|volume" api:"Config.Volumes"`         // Paths that get a volume without a name.
	VolumesFrom  arg.Words `arg:"volumes_from" api:"HostConfig.VolumesFrom"`   // Containers whose volumes to mount.
	VolumeDriver string    `arg:"volume_driver" api:"HostConfig.VolumeDriver"` // The driver of new volumes.
	Tmpfs        labels    `arg:"tmpfs" api:"HostConfig.Tmpfs"`                // Paths that get a tmpfs, each with its mount options.
	Devices      devices   `arg:"devices" api:"HostConfig.Devices"`            // Devices, each as PATH or PATH:PATH:rwm.
	StorageOpt   options   `arg:"storage_opt" api:"HostConfig.StorageOpt"`     // Options of the storage driver.
	ReadOnly     bool      `arg:"read_only" api:"HostConfig.ReadonlyRootfs"`   // Mount its root read-only.

	Networks        endpoints    `arg:"networks"`                                                       // The networks to be on, each with any of aliases, links, ipv4_address and ipv6_address. It leaves all others.
	NetworkMode     string       `arg:"network_mode" api:"HostConfig.NetworkMode"`                      // bridge, host, none, container:NAME or a network.
	NetworkDisabled bool         `arg:"network_disabled" api:"Config.NetworkDisabled"`                  // Give it no network.
	MacAddress      string       `arg:"mac_address" api:"Config.MacAddress"`                            // Its MAC address.
	Ports           ports        `arg:"ports|expose" api:"Config.ExposedPorts"`                         // Ports to expose, such as 80, 53/udp or 8000-8010.
	PortBindings    portBindings `arg:"port_bindings|publish" api:"HostConfig.PortBindings"`            // Ports to publish, each as PORT, HOSTPORT:PORT or IP:HOSTPORT:PORT.
	PublishAll      bool         `arg:"publish_all_ports|publish_all" api:"HostConfig.PublishAllPorts"` // Publish every exposed port.
	Links           colonPairs   `arg:"links" api:"HostConfig.Links"`                                   // Containers to link to, each as NAME:ALIAS.
	ExtraHosts      colonPairs   `arg:"extra_hosts" api:"HostConfig.ExtraHosts"`                        // Entries for its /etc/hosts, each as NAME:ADDRESS.
	DNS             arg.Words    `arg:"dns" api:"HostConfig.Dns"`                                       // Its name servers.
	DNSOptions      arg.Words    `arg:"dns_opt|dns_option" api:"HostConfig.DnsOptions"`                 // Options for its resolver.
	DNSSearch       arg.Words    `arg:"dns_search" api:"HostConfig.DnsSearch"`                          // Its search domains.

	Privileged  bool      `arg:"privileged" api:"HostConfig.Privileged"`                  // Give it all capabilities and devices.
	CapAdd      arg.Words `arg:"cap_add" api:"HostConfig.CapAdd"`                         // Capabilities to add.
	CapDrop     arg.Words `arg:"cap_drop" api:"HostConfig.CapDrop"`                       // Capabilities to drop.
	GroupAdd    arg.Words `arg:"group_add" api:"HostConfig.GroupAdd"`                     // Further groups for its user.
	SecurityOpt arg.Words `arg:"security_opt|security_opts" api:"HostConfig.SecurityOpt"` // Options for SELinux, AppArmor and the like.
	Sysctls     options   `arg:"sysctls|sysctl" api:"HostConfig.Sysctls"`                 // Kernel parameters.
	IpcMode     string    `arg:"ipc_mode|ipc" api:"HostConfig.IpcMode"`                   // Its IPC namespace, such as host.
	PidMode     string    `arg:"pid_mode" api:"HostConfig.PidMode"`                       // Its PID namespace.
	UTSMode     string    `arg:"uts_mode" api:"HostConfig.UTSMode"`                       // Its UTS namespace.
	UsernsMode  string    `arg:"userns_mode|user_ns_mode" api:"HostConfig.UsernsMode"`    // Its user namespace.
	Cgroupns    string    `arg:"cgroupns" api:"HostConfig.CgroupnsMode"`                  // Its cgroup namespace.

	CgroupParent   string       `arg:"cgroup_parent" api:"HostConfig.CgroupParent"`           // The cgroup above its own.
	Memory         size         `arg:"mem_limit|memory" api:"HostConfig.Memory"`              // Its memory limit, such as 512m.
	MemorySwap     size         `arg:"memswap_limit|memory_swap" api:"HostConfig.MemorySwap"` // Its limit for memory and swap together, or -1.
	MemoryReserved size         `arg:"mem_reservation" api:"HostConfig.MemoryReservation"`    // Its soft memory limit.
	Swappiness     arg.Opt[int] `arg:"mem_swappiness" api:"HostConfig.MemorySwappiness"`      // Its swappiness, from 0 to 100.
	ShmSize        size         `arg:"shm_size" api:"HostConfig.ShmSize"`                     // The size of its /dev/shm.
	OomKillDisable bool         `arg:"oom_kill_disable" api:"HostConfig.OomKillDisable"`      // Spare it from the OOM killer.
	OomScoreAdj    int          `arg:"oom_score_adj" api:"HostConfig.OomScoreAdj"`            // How readily the OOM killer takes it.
	CPUShares      int          `arg:"cpu_shares" api:"HostConfig.CpuShares"`                 // Its weight for CPU time.
	CPUPeriod      int          `arg:"cpu_period" api:"HostConfig.CpuPeriod"`                 // The period of its CPU quota, in microseconds.
	CPUQuota       int          `arg:"cpu_quota" api:"HostConfig.CpuQuota"`                   // Its CPU time in each period.
	NanoCPUs       int64        `arg:"nano_cpus" api:"HostConfig.NanoCpus"`                   // Its CPU limit, in billionths of a CPU.
	CpusetCPUs     string       `arg:"cpuset_cpus|cpuset" api:"HostConfig.CpusetCpus"`        // The CPUs that it may use.
	CpusetMems     string       `arg:"cpuset_mems" api:"HostConfig.CpusetMems"`               // The memory nodes that it may use.
	BlkioWeight    int          `arg:"blkio_weight" api:"HostConfig.BlkioWeight"`             // Its weight for disk access.
	PidsLimit      int          `arg:"pids_limit" api:"HostConfig.PidsLimit"`                 // How many processes it may have.
	Ulimits        ulimits      `arg:"ulimits|ulimit" api:"HostConfig.Ulimits"`               // Limits, each as nofile=1024 or nofile=1024:2048.

	ClientTimeout float64 `arg:"client_timeout"` // How many seconds the engine may be silent.

	_ struct{} `inert:"validate_ip_addrs" unsupported:"skip_translate,ignore_collisions,host_config,networking_config,mounts,platform,isolation,lxc_conf,kernel_memory,cpu_group,cpu_rt_period,cpu_rt_runtime,blkio_weight_device,device_read_bps,device_read_iops,device_write_bps,device_write_iops,device_cgroup_rules,device_requests"`
}

// Validate implements [state.Validator].
func (s settings) Validate() error {
	for _, dir := range append([]string{cmp.Or(s.WorkingDir, "/")}, s.Volumes...) {
		if !path.IsAbs(dir) {
			return fmt.Errorf("working_dir and volumes take absolute paths, not %q", dir)
		}
	}
	if !reflect.ValueOf(s.LogConfig).IsZero() && (s.LogDriver != "" || s.LogOptions != nil) {
		return errors.New("give log_config, or log_driver and log_opt, but not both")
	}
	return nil
}

// places lists where an inspection has the settings. The last two have no argument, so must be empty.
func places() (all []string) {
	for field := range reflect.TypeFor[settings]().Fields() {
		if place := field.Tag.Get("api"); place != "" {
			all = append(all, place)
		}
	}
	return append(all, "HostConfig.Mounts", "HostConfig.DeviceRequests")
}

// declared returns the settings that are given, in the shape of an inspection.
func (s settings) declared(ctx context.Context, e *engine) (*data.Map, error) {
	if s.LogDriver != "" || s.LogOptions != nil {
		s.LogConfig = logConfig{s.LogDriver, s.LogOptions}
	}
	// The engine stores another container by its id, so that a replacement of that one calls for one of this.
	for _, mode := range []*string{&s.NetworkMode, &s.IpcMode, &s.PidMode} {
		if name, ok := strings.CutPrefix(*mode, "container:"); ok {
			other, err := e.need(ctx, containers, name)
			if err != nil {
				return nil, err
			}
			*mode = "container:" + other.Text("Id")
		}
	}
	want := data.NewMap("Config", new(data.Map), "HostConfig", new(data.Map))
	for field, value := range reflect.ValueOf(s).Fields() {
		if place := field.Tag.Get("api"); place != "" && !value.IsZero() {
			if value.Kind() == reflect.Struct && value.FieldByName("Set").IsValid() {
				value = value.FieldByName("Value") // of an arg.Opt
			}
			nested.Set(want, place, ".", data.From(value.Interface()))
		}
	}
	exposed := slices.Clone(s.Ports)
	for port := range s.PortBindings {
		exposed = append(exposed, port)
	}
	for key, names := range map[string][]string{"ExposedPorts": exposed, "Volumes": slices.Concat(s.Volumes, bindTargets(want))} {
		if len(names) > 0 {
			want.Map("Config").Set(key, setOf(names))
		}
	}
	return want, nil
}

// setOf returns names as the API takes a set.
func setOf(names []string) *data.Map {
	set := new(data.Map)
	for _, name := range slices.Sorted(slices.Values(names)) {
		set.Set(name, new(data.Map))
	}
	return set
}

func bindTargets(container *data.Map) (targets []string) {
	for _, bind := range textsOf(container.Map("HostConfig").Get("Binds")) {
		if parts := strings.Split(bind, ":"); len(parts) > 1 {
			targets = append(targets, parts[1])
		}
	}
	return targets
}

// withImage returns the settings that a container has once the engine has filled in those of its image.
func withImage(declared, image *data.Map) *data.Map {
	want := data.Clone(declared)
	own, inherited := want.Map("Config"), image.Map("Config")
	keys := []string{"User", "WorkingDir", "StopSignal"}
	if !data.Truth(own.Get("Entrypoint")) {
		keys = append(keys, "Cmd")
	}
	for _, key := range keys {
		if !data.Truth(own.Get(key)) {
			own.Set(key, inherited.Get(key))
		}
	}
	if !own.Has("Entrypoint") {
		own.Set("Entrypoint", inherited.Get("Entrypoint"))
	}
	for _, key := range []string{"Labels", "ExposedPorts", "Volumes", "Healthcheck"} {
		if data.Truth(inherited.Get(key)) {
			merged := inherited.Map(key).Copy()
			merged.Update(own.Map(key))
			own.Set(key, merged)
		}
	}
	given := textsOf(own.Get("Env"))
	all := given
	for _, variable := range textsOf(inherited.Get("Env")) {
		name, _, _ := strings.Cut(variable, "=")
		if !slices.ContainsFunc(given, func(other string) bool { return strings.HasPrefix(other+"=", name+"=") }) {
			all = append(all, variable)
		}
	}
	own.Set("Env", all)
	return want
}
