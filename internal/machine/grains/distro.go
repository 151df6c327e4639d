package grains

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// release is what a system calls itself.
type release struct {
	os, family, fullname, version, codename string
}

// addDistribution sets os, os_family, osrelease and their kin for Linux.
func (m machine) addDistribution(grains *data.Map) {
	info := assignments(cmp.Or(m.read("/etc/os-release"), m.read("/usr/lib/os-release")))
	lsb := m.lsbRelease(info)
	r := release{fullname: cmp.Or(strings.TrimSpace(info["NAME"]), strings.TrimSpace(lsb["id"]), "Linux"), version: lsb["release"], codename: lsb["codename"]}
	r.os = shortName(r.fullname)

	cpe := strings.Split(info["CPE_NAME"], ":")
	if !m.exists("/etc/lsb-release") && (slices.Contains(cpe, "suse") || slices.Contains(cpe, "opensuse")) {
		r.os = "SUSE"
		if r.fullname == "openSUSE Leap" {
			r.fullname = "Leap"
		}
	}
	r.version = cmp.Or(r.version, info["VERSION_ID"])
	if strings.HasPrefix(r.codename, "CentOS Linux") {
		// os-release has only the major version there.
		r.version = cmp.Or(firstNumber(m.read("/etc/centos-release")), r.version)
		delete(lsb, "release")
	}
	if strings.Contains(r.codename, "Red Hat") {
		r.codename = cmp.Or(inParentheses(info["VERSION"]), inParentheses(m.read("/etc/redhat-release")))
	}
	r.family = family(r.os, info["ID_LIKE"])
	for _, key := range []string{"id", "release", "codename", "description"} {
		if value, ok := lsb[key]; ok {
			grains.Set("lsb_distrib_"+key, value)
		}
	}
	r.addTo(grains)
}

// lsbRelease returns /etc/lsb-release, or what stands in for it.
func (m machine) lsbRelease(info map[string]string) map[string]string {
	lsb := map[string]string{}
	for key, value := range assignments(m.read("/etc/lsb-release")) {
		if key, ok := strings.CutPrefix(key, "DISTRIB_"); ok && value != "" {
			lsb[strings.ToLower(key)] = value
		}
	}
	if lsb["id"] != "" {
		return lsb
	}
	if info["NAME"] == "" {
		if text := m.read("/etc/redhat-release"); text != "" {
			name, _, _ := strings.Cut(text, " release ")
			lsb["id"], lsb["release"], lsb["codename"] = name, firstNumber(text), inParentheses(text)
		}
		return lsb
	}
	lsb["id"] = strings.TrimSpace(info["NAME"])
	if version, ok := info["VERSION_ID"]; ok {
		lsb["release"] = version
	}
	codename, ok := info["VERSION_CODENAME"]
	if !ok {
		codename = info["PRETTY_NAME"]
	}
	if info["ID"] == "rocky" || info["ID"] == "almalinux" {
		codename = cmp.Or(inParentheses(codename), codename)
	}
	lsb["codename"] = codename
	return lsb
}

func (r release) addTo(grains *data.Map) {
	grains.Update(data.NewMap("os", r.os, "os_family", r.family, "osfullname", r.fullname, "osrelease", r.version, "oscodename", r.codename))
	if r.version == "" {
		return
	}
	var parts data.Tuple
	for part := range strings.SplitSeq(r.version, ".") {
		if number, err := strconv.ParseUint(part, 10, 63); err == nil {
			parts = append(parts, int64(number))
		} else {
			parts = append(parts, part)
		}
	}
	grains.Set("osrelease_info", parts)
	if major, ok := parts[0].(int64); ok {
		grains.Set("osmajorrelease", major)
	}
	switch r.os {
	case "Debian", "Raspbian", "FreeBSD":
		grains.Set("osfinger", r.os+"-"+data.Str(parts[0]))
	case "Ubuntu", "Pop":
		grains.Set("osfinger", r.fullname+"-"+r.version)
	default:
		grains.Set("osfinger", r.fullname+"-"+data.Str(parts[0]))
	}
}

// shortName returns the os grain for a distribution's full name.
func shortName(fullname string) string {
	words := strings.Fields(fullname)
	kept := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool {
		return strings.EqualFold(word, "Linux") || strings.EqualFold(word, "GNU/Linux")
	})
	name := strings.Join(append(words[:1], kept...), " ")
	switch lower := strings.ToLower(name); {
	case strings.HasPrefix(lower, "red hat enterprise"):
		return "RedHat"
	case lower == "oracle server", strings.HasPrefix(lower, "enterprise"):
		return "OEL"
	case lower == "amazon ami":
		return "Amazon"
	case lower == "scientific":
		return "ScientificLinux"
	case lower == "sles":
		return "SUSE"
	case lower == "linux mint":
		return "Mint"
	case lower == "pop!_os":
		return "Pop"
	case strings.HasPrefix(lower, "alibaba cloud"):
		return "Alinux"
	case strings.HasPrefix(lower, "vmware photon"):
		return "VMware Photon OS"
	}
	return name
}

// family returns the os_family grain. A distribution unknown by name belongs to the one that it says it is like.
func family(os, like string) string {
	switch os {
	case "Ubuntu", "Mint", "Pop", "Raspbian", "Devuan", "Kali", "Trisquel", "elementary OS", "KDE neon", "Univention", "Deepin", "Cumulus":
		return "Debian"
	case "Fedora", "CentOS", "CentOS Stream", "Rocky", "AlmaLinux", "Amazon", "OEL", "CloudLinux", "ScientificLinux",
		"Alinux", "XCP-ng", "XenServer", "VMware Photon OS", "ALT":
		return "RedHat"
	case "SUSE", "SLED", "SLES_SAP", "openSUSE", "openSUSE Leap", "openSUSE Tumbleweed":
		return "Suse"
	case "Arch ARM", "Manjaro", "Manjaro ARM", "EndeavourOS":
		return "Arch"
	}
	for id := range strings.FieldsSeq(like) {
		switch id {
		case "debian", "ubuntu":
			return "Debian"
		case "rhel", "centos", "fedora":
			return "RedHat"
		case "suse", "opensuse":
			return "Suse"
		case "arch":
			return "Arch"
		case "alpine":
			return "Alpine"
		}
	}
	return os
}

// assignments reads a file of shell variables, such as os-release.
func assignments(text string) map[string]string {
	values := fields(text, "=")
	for key, value := range values {
		if n := len(value); n >= 2 && (value[0] == '"' || value[0] == '\'') && value[n-1] == value[0] {
			value = value[1 : n-1]
		}
		if strings.Contains(value, `\`) {
			value = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\$`, `$`, "\\`", "`").Replace(value)
		}
		values[key] = value
	}
	return values
}

func inParentheses(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	inside, _, _ := strings.Cut(rest, ")")
	return inside
}

func firstNumber(text string) string {
	for word := range strings.FieldsSeq(text) {
		if word[0] >= '0' && word[0] <= '9' {
			return word
		}
	}
	return ""
}
