package docker

import (
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// compareContainer returns how to compare a container's settings. Have may be nil.
func (e *engine) compareContainer(have *data.Map) comparison {
	host := have.Map("HostConfig")
	mode := host.Text("NetworkMode")
	borrowsName := mode == "host" || strings.HasPrefix(mode, "container:") || host.Text("UTSMode") == "host"
	bound := rewritten(plainFacts, path.Clean)(data.From(bindTargets(have)))
	daemonDefault := rule{added: anything, recorded: true}
	capabilities := rewritten(plainFacts, func(name string) string { return strings.TrimPrefix(strings.ToUpper(name), "CAP_") })

	rules := map[string]rule{
		"Config.Cmd":             {facts: inOrder},
		"Config.Entrypoint":      {facts: inOrder},
		"Config.Labels":          {facts: pairFacts},
		"Config.ExposedPorts":    {facts: pairFacts},
		"Config.WorkingDir":      {facts: rewritten(plainFacts, path.Clean)},
		"Config.Hostname":        {added: func(name string) bool { return borrowsName || name == shorten(have.Text("Id")) }},
		"Config.Domainname":      {added: func(string) bool { return borrowsName }},
		"Config.StopTimeout":     {facts: evenZero},
		"Config.MacAddress":      {facts: rewritten(plainFacts, strings.ToLower), added: anything, recorded: true},
		"Config.NetworkDisabled": daemonDefault,                             // set by a daemon that has no bridge
		"Config.Volumes":         {facts: keyPaths, added: oneOf(bound...)}, // Salt lists the targets of binds here too, and other clients do not

		"HostConfig.Binds":            {facts: rewritten(plainFacts, spellBind)},
		"HostConfig.Links":            {facts: rewritten(plainFacts, spellLink)},
		"HostConfig.PortBindings":     {facts: bindingFacts},
		"HostConfig.Tmpfs":            {facts: pairFacts},
		"HostConfig.Dns":              {facts: inOrder},
		"HostConfig.DnsSearch":        {facts: inOrder},
		"HostConfig.CapAdd":           {facts: capabilities},
		"HostConfig.CapDrop":          {facts: capabilities},
		"HostConfig.NetworkMode":      {facts: rewritten(plainFacts, without("default", "bridge"))},
		"HostConfig.RestartPolicy":    {facts: rewritten(plainFacts, without("Name=no")), mutable: true},
		"HostConfig.PidsLimit":        {facts: rewritten(plainFacts, without("-1"))},
		"HostConfig.MemorySwappiness": {facts: rewritten(evenZero, without("-1"))},
		"HostConfig.Init":             {facts: evenZero, added: oneOf("False")},
		"HostConfig.SecurityOpt":      {added: oneOf("label=disable"), recorded: true},
		"HostConfig.IpcMode":          {added: oneOf("private", "shareable"), recorded: true},
		"HostConfig.MemorySwap":       {added: func(string) bool { return data.Truth(host.Get("Memory")) || host.Text("MemorySwap") == "-1" }, recorded: true},
		"HostConfig.Ulimits":          {facts: rewritten(plainFacts, spellUlimit), added: anything, recorded: true},
		"HostConfig.LogConfig":        daemonDefault,
		"HostConfig.ShmSize":          daemonDefault,
		"HostConfig.Runtime":          daemonDefault,
		"HostConfig.CgroupnsMode":     daemonDefault,
	}
	if !e.podman {
		return comparison{places(), rules, false}
	}
	// These matter only for a container without the label. One that is misjudged is replaced once, and then has it.
	for place, added := range map[string]func(string) bool{
		"Config.Env":                  startingWith("container=", "PATH=", "TERM=", "HOME=", "HOSTNAME="),
		"Config.WorkingDir":           oneOf("/"),
		"Config.StopSignal":           oneOf("15", "SIGTERM"),
		"Config.StopTimeout":          oneOf("0", "10"),
		"Config.Healthcheck":          startingWith("Interval=", "Timeout=", "Retries="),
		"HostConfig.CapDrop":          oneOf("AUDIT_WRITE", "MKNOD", "NET_RAW"),
		"HostConfig.PidMode":          oneOf("private"),
		"HostConfig.UTSMode":          oneOf("private"),
		"HostConfig.PidsLimit":        oneOf("2048"),
		"HostConfig.MemorySwappiness": oneOf("0"),
	} {
		r := rules[place]
		r.added = added
		rules[place] = r
	}
	return comparison{append(places(), staticAddresses), rules, true}
}

// staticAddresses is a place that no inspection has. Podman does not tell them from the addresses that it chose.
const staticAddresses = "Addresses"

func without(facts ...string) func(string) string {
	return func(fact string) string {
		if slices.Contains(facts, fact) {
			return ""
		}
		return fact
	}
}

func keyPaths(v data.Value) []string {
	return rewritten(plainFacts, path.Clean)(data.From(asMap(v).Keys()))
}

func spellBind(bind string) string {
	parts := append(strings.SplitN(bind, ":", 3), "", "")
	modes := slices.DeleteFunc(strings.Split(parts[2], ","), oneOf("", "rw", "rprivate", "rbind"))
	slices.Sort(modes)
	return path.Clean(parts[0]) + ":" + path.Clean(parts[1]) + ":" + strings.Join(modes, ",")
}

// spellLink turns the engine's /db:/web/alias into db:alias.
func spellLink(link string) string {
	name, alias, found := strings.Cut(link, ":")
	if !found {
		alias = name
	}
	return path.Base(name) + ":" + path.Base(alias)
}

func spellUlimit(fact string) string { return strings.ReplaceAll(strings.ToLower(fact), "rlimit_", "") }

func bindingFacts(v data.Value) (facts []string) {
	for port, outers := range asMap(v).All() {
		facts = append(facts, prefixed(data.Str(port)+" ", plainFacts(outers))...)
	}
	return facts
}
