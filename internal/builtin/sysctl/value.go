package sysctl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func sameValue(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// shows reports whether live is how the kernel prints a value that it was given. It prints numbers in
// decimal, keeps the rest of a row of numbers that was given in part, and sorts and joins a list of ranges.
func shows(live, given string) bool {
	if sameValue(live, given) {
		return true
	}
	if have, want := numbers(live, 10), numbers(given, 0); len(want) > 0 && len(want) <= len(have) {
		return slices.Equal(have[:len(want)], want)
	}
	have := ranges(live)
	return have != nil && slices.Equal(have, ranges(given))
}

// numbers reads a row of numbers, or returns nil.
func numbers(text string, base int) (row []int64) {
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseInt(word, base, 64)
		if err != nil || strings.Contains(word, "_") {
			return nil
		}
		row = append(row, number)
	}
	return row
}

// ranges reads a list such as 80,8000-8010 into sorted ranges that do not touch, or returns nil.
func ranges(text string) (joined [][2]int) {
	var all [][2]int
	for item := range strings.SplitSeq(strings.TrimSpace(text), ",") {
		first, last, _ := strings.Cut(item, "-")
		low, lowErr := strconv.Atoi(first)
		high, highErr := strconv.Atoi(cmp.Or(last, first))
		// A mask of CPUs looks alike, but its words begin with zeros, and their order matters.
		if lowErr != nil || highErr != nil || len(first) > 5 || first != strconv.Itoa(low) {
			return nil
		}
		all = append(all, [2]int{low, high})
	}
	slices.SortFunc(all, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	for _, r := range all {
		if last := len(joined) - 1; last >= 0 && r[0] <= joined[last][1]+1 {
			joined[last][1] = max(joined[last][1], r[1])
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}
