package hostfs

import (
	"fmt"
	"strconv"
	"strings"
)

// ParseSize reads a size such as 512, 10k, 1.5GiB or 2MB, and returns it and
// its unit in bytes. Only kB, MB and their like are powers of 1000.
func ParseSize(text string) (size, unit int64, err error) {
	suffix := strings.TrimLeft(strings.TrimSpace(text), "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), suffix), 64)
	suffix = strings.ToLower(strings.TrimSpace(suffix))
	if unit = 1; err == nil && (suffix == "" || suffix == "b") {
		return int64(number), unit, nil
	}
	if err == nil {
		power := strings.IndexByte("kmgtp", suffix[0]) + 1
		base := map[string]int64{"": 1024, "ib": 1024, "b": 1000}[suffix[1:]]
		for range power {
			unit *= base
		}
	}
	if unit <= 1 {
		return 0, 0, fmt.Errorf("%q is not a size", text)
	}
	return int64(number * float64(unit)), unit, nil
}
