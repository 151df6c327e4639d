package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
)

// sortChunks gives each chunk the number that Salt gives it, and sorts by that.
func sortChunks(chunks []state.Chunk) []state.Chunk {
	unordered := int64(1)
	for _, chunk := range chunks {
		if order, ok := chunk.Low.Get("order").(int64); ok && order >= unordered {
			unordered = order + 100
		}
	}
	type ranked struct {
		state.Chunk
		order float64
	}
	ranking := make([]ranked, len(chunks))
	for i, chunk := range chunks {
		ranking[i] = ranked{chunk, settleOrder(chunk.Low, unordered)}
	}
	tie := func(r ranked) string { return r.Low.Text("state") + r.Low.Text("name") + r.Low.Text("fun") }
	slices.SortStableFunc(ranking, func(a, b ranked) int {
		if order := cmp.Compare(a.order, b.order); order != 0 {
			return order
		}
		return strings.Compare(tie(a), tie(b))
	})
	for i, r := range ranking {
		chunks[i] = r.Chunk
	}
	return chunks
}

func settleOrder(low *data.Map, unordered int64) float64 {
	given, ok := low.Lookup("order")
	if !ok {
		low.Set("order", unordered)
		return float64(unordered)
	}
	last := float64(unordered + 1_000_000)
	order, whole := float64(unordered), true
	switch given := given.(type) {
	case int64:
		order = float64(given)
	case float64:
		order, whole = given, false
	case string:
		switch given {
		case "first":
			order = 0
		case "last":
			order = last
		}
	}
	if place, ok := low.Get("name_order").(int64); ok {
		order, whole = order+float64(place)/10000, false
		low.Delete("name_order")
	}
	if order < 0 {
		order += last
	}
	if whole {
		low.Set("order", int64(order))
	} else {
		low.Set("order", order)
	}
	return order
}
