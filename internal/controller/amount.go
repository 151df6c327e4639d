package controller

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Amount is a number of hosts, or a percentage of the targets.
type Amount struct {
	number  float64
	percent bool
}

// ParseAmount reads "3" or "25%".
func ParseAmount(text string) (*Amount, error) {
	digits, percent := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(digits, 64)
	valid := number >= 0 && (percent && number <= 100 || !percent && number == math.Trunc(number) && number <= math.MaxInt32)
	if err != nil || !valid {
		return nil, fmt.Errorf("%q is neither a number of hosts nor a percentage", text)
	}
	return &Amount{number: number, percent: percent}, nil
}

// ParseBatchSizes reads a list such as "1,10%,50%".
func ParseBatchSizes(text string) (sizes []Amount, err error) {
	for item := range strings.SplitSeq(text, ",") {
		size, err := ParseAmount(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		if size.number == 0 {
			return nil, errors.New("a batch must be more than 0 hosts")
		}
		sizes = append(sizes, *size)
	}
	return sizes, nil
}

func (a Amount) of(total int) int {
	if a.percent {
		return int(a.number * float64(total) / 100)
	}
	return int(a.number)
}
