package textdiff

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The library makes tables of all lines, and past a hundred differences shows all between them as changed.
// So it is given only the regions in which the texts differ.
const (
	// margin is how many equal lines are kept at each end, far more than a diff shows.
	margin = 100
	// largeText is the size above which what lies between the ends is cut up too.
	largeText = 1 << 20
	// halfAnchor is how many equal lines stand on each side of such a cut, which is more than a hunk has.
	halfAnchor = 4
)

// region is a run of whole lines in each text, and how many lines are above those.
type region struct {
	before, after           string
	aboveBefore, aboveAfter int
}

func regions(before, after string, large int) iter.Seq[region] {
	return func(yield func(region) bool) {
		rest := region{before: before, after: after}
		rest.trimEnd()
		rest.trimStart()
		for cutting := len(rest.before) > large; cutting; {
			i, j, found := rest.nextCut()
			if !found {
				break
			}
			if !yield(region{rest.before[:i], rest.after[:j], rest.aboveBefore, rest.aboveAfter}) {
				return
			}
			rest.skip(i, j)
			rest.trimStart()
		}
		yield(rest)
	}
}

func (r *region) skip(inBefore, inAfter int) {
	r.aboveBefore, r.before = r.aboveBefore+strings.Count(r.before[:inBefore], "\n"), r.before[inBefore:]
	r.aboveAfter, r.after = r.aboveAfter+strings.Count(r.after[:inAfter], "\n"), r.after[inAfter:]
}

// firstDifference returns how many bytes both sides start with.
func (r *region) firstDifference() (at int) {
	for at < min(len(r.before), len(r.after)) && r.before[at] == r.after[at] {
		at++
	}
	return at
}

func (r *region) trimStart() {
	head := r.before[:r.firstDifference()]
	for range margin {
		head = head[:strings.LastIndexByte(strings.TrimSuffix(head, "\n"), '\n')+1]
	}
	r.skip(len(head), len(head))
}

func (r *region) trimEnd() {
	end, most := 0, min(len(r.before), len(r.after))-r.firstDifference()
	for end < most && r.before[len(r.before)-1-end] == r.after[len(r.after)-1-end] {
		end++
	}
	tail := afterLines(r.before[len(r.before)-end:], margin)
	r.before, r.after = r.before[:len(r.before)-len(tail)], r.after[:len(r.after)-len(tail)]
}

func afterLines(text string, count int) string {
	for range count {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

// nextCut finds an anchor after the first difference: some lines that each side has just once nearby. It returns their middle on each.
func (r *region) nextCut() (inBefore, inAfter int, found bool) {
	const nearest = 512
	from := r.firstDifference()
	for reach := nearest; reach < len(r.before)-from; reach *= 2 {
		lines := afterLines(r.before[from+reach:], 1)
		middle := afterLines(lines, halfAnchor)
		beyond := afterLines(middle, halfAnchor)
		if beyond == "" {
			break
		}
		start := len(r.before) - len(lines) - 1 // at the newline before them
		anchor := r.before[start : len(r.before)-len(beyond)]
		onlyPlace := func(text string) int {
			near := text[from:min(len(text), start+len(anchor)+reach)]
			if at := strings.Index(near, anchor); at >= 0 && !strings.Contains(near[at+1:], anchor) {
				return from + at
			}
			return -1
		}
		if at := onlyPlace(r.after); at >= 0 && onlyPlace(r.before) >= 0 {
			half := len(r.before) - len(middle) - start
			return start + half, at + half, true
		}
	}
	return 0, 0, false
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@@ -(\d+)(\S*) \+(\d+)`) })

// renumber moves the region's hunks down to its place.
func (r region) renumber(hunks string) string {
	if r.aboveBefore+r.aboveAfter == 0 {
		return hunks
	}
	moved := func(number string, lines int) string {
		n, _ := strconv.Atoi(number) // it is all digits
		return strconv.Itoa(n + lines)
	}
	var out strings.Builder
	for line := range strings.Lines(hunks) {
		if parts := hunkHeader().FindStringSubmatch(line); parts != nil {
			line = "@@ -" + moved(parts[1], r.aboveBefore) + parts[2] + " +" + moved(parts[3], r.aboveAfter) + line[len(parts[0]):]
		}
		out.WriteString(line)
	}
	return out.String()
}
