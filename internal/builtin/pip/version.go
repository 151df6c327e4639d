package pip

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// version is a Python package's version, as PEP 440 orders them.
// It is not worth a library in the runner: pip does the choosing, and this only tells whether to ask it.
type version struct {
	epoch   int
	release []int
	suffix  [4]int // the stage before release and its number, the post-release, the development release
	local   string
}

const final = math.MaxInt

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z0-9._-]+))?$`)
})

func parseVersion(text string) (version, bool) {
	parts := versionPattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return version{}, false
	}
	number := func(text string) int {
		n, _ := strconv.Atoi(strings.TrimLeft(text, "-_.postrevd"))
		return n
	}
	v := version{epoch: number(parts[1]), suffix: [4]int{final, 0, -1, final}, local: parts[7]}
	for part := range strings.SplitSeq(parts[2], ".") {
		v.release = append(v.release, number(part))
	}
	if parts[3] != "" {
		v.suffix[0], v.suffix[1] = int(min(parts[3][0], 'c')), number(parts[4])
	}
	if parts[5] != "" {
		v.suffix[2] = number(parts[5])
	}
	if parts[6] != "" {
		if v.suffix[3] = number(parts[6]); parts[3]+parts[5] == "" {
			v.suffix[0] = 0
		}
	}
	return v, true
}

func (v version) padded(length int) []int {
	return append(slices.Clone(v.release), make([]int, length)...)[:length]
}

func (v version) compare(other version) int {
	length := max(len(v.release), len(other.release))
	return cmp.Or(cmp.Compare(v.epoch, other.epoch), slices.Compare(v.padded(length), other.padded(length)), slices.Compare(v.suffix[:], other.suffix[:]))
}

// condition is one comparison, such as >=1.2.
type condition struct{ operator, operand string }

func (c condition) valid() bool {
	v, ok := parseVersion(strings.TrimSuffix(c.operand, ".*"))
	return c.operator == "===" || ok && (slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, c.operator) || c.operator == "~=" && len(v.release) > 1)
}

func (c condition) exact() bool {
	return strings.HasPrefix(c.operator, "==") && !strings.HasSuffix(c.operand, "*")
}

func (c condition) holds(installed string) bool {
	have, ok := parseVersion(installed)
	if !ok || c.operator == "===" {
		return strings.EqualFold(installed, c.operand)
	}
	prefix, wild := strings.CutSuffix(c.operand, ".*")
	want, _ := parseVersion(prefix)
	starts := func(length int) bool {
		return have.epoch == want.epoch && slices.Equal(have.padded(length), want.release[:length])
	}
	order := have.compare(want)
	equal := wild && starts(len(want.release)) || order == 0 && (want.local == "" || want.local == have.local)
	switch c.operator {
	case "==":
		return equal
	case "!=":
		return !equal
	case "~=":
		return order >= 0 && starts(len(want.release)-1)
	}
	return strings.Contains(c.operator, []string{"<", "=", ">"}[order+1])
}
