package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// want is one step's object in want.json.
type want struct {
	OK              *bool
	Exit            *int
	Out, Has        json.RawMessage
	Mentions, Never []string
}

// decodeJSON keeps numbers as written, so that 1 and 1.0 differ.
func decodeJSON(text string, into any) error {
	if !json.Valid([]byte(text)) {
		return json.Unmarshal([]byte(text), into)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// parseWants refuses a misspelt key, which would check nothing.
func parseWants(text string) (wants []want, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&wants)
	return wants, err
}

func (w want) faults(got outcome, printsJSON bool) (faults []string) {
	text := got.stdout + got.stderr
	if w.Exit != nil && got.exit != *w.Exit || w.OK != nil && (got.exit == 0) != *w.OK {
		faults = append(faults, fmt.Sprintf("exit status %d:\n%s", got.exit, text))
	}
	var out any = got.stdout
	if printsJSON && decodeJSON(got.stdout, &out) == nil {
		out = normal(out)
	}
	for partial, raw := range map[bool]json.RawMessage{false: w.Out, true: w.Has} {
		var wanted any
		if raw == nil || decodeJSON(string(raw), &wanted) != nil {
			continue
		}
		if diff := cmp.Diff(wanted, excuse(wanted, out, partial)); diff != "" {
			faults = append(faults, fmt.Sprintf("(-want +got)\n%s%s", diff, got.stderr))
		}
	}
	for _, part := range w.Mentions {
		if !strings.Contains(text, part) {
			faults = append(faults, fmt.Sprintf("does not mention %q:\n%s", part, text))
		}
	}
	for _, part := range w.Never {
		if strings.Contains(text, part) {
			faults = append(faults, fmt.Sprintf("shows %q:\n%s", part, text))
		}
	}
	return faults
}

// normal turns state returns into rows in run order, and drops automatic order numbers.
func normal(value any) any {
	switch v := value.(type) {
	case map[string]any:
		if rows := stateRows(v); rows != nil {
			return rows
		}
		kept := map[string]any{}
		for key, inner := range v {
			if key != "order" || !isAutomatic(inner) {
				kept[key] = normal(inner)
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, item := range v {
			if m, _ := item.(map[string]any); len(m) != 1 || !isAutomatic(m["order"]) {
				kept = append(kept, normal(item))
			}
		}
		return kept
	}
	return value
}

func number(value any) (float64, bool) {
	text, _ := value.(json.Number)
	n, err := text.Float64()
	return n, err == nil
}

func isAutomatic(order any) bool {
	n, ok := number(order)
	return ok && (n >= 10000 || n != float64(int64(n)))
}

func stateRows(returns map[string]any) (rows []any) {
	runNumbers := map[string]float64{}
	for tag, value := range returns {
		ret, _ := value.(map[string]any)
		n, ok := number(ret["__run_num__"])
		if !ok {
			return nil
		}
		runNumbers[tag] = n
	}
	for _, tag := range slices.SortedFunc(maps.Keys(returns), func(a, b string) int { return int(runNumbers[a] - runNumbers[b]) }) {
		ret := returns[tag].(map[string]any)
		changes, _ := ret["changes"].(map[string]any)
		keys := []any{}
		for _, key := range slices.Sorted(maps.Keys(changes)) {
			keys = append(keys, key)
		}
		rows = append(rows, []any{tag, ret["result"], keys})
	}
	return rows
}

func changedKeys(row []any) ([]any, bool) {
	if len(row) != 3 {
		return nil, false
	}
	tag, _ := row[0].(string)
	keys, ok := row[2].([]any)
	return keys, ok && strings.Contains(tag, "_|-")
}

// excuse returns got less what may differ from wanted: a state's changes need
// only share a key with Salt's, a pending state may predict anything, and a
// partial want says nothing of a map's other keys.
func excuse(wanted, got any, partial bool) any {
	switch g := got.(type) {
	case map[string]any:
		w, isMap := wanted.(map[string]any)
		kept := map[string]any{}
		for key, inner := range g {
			if _, asked := w[key]; asked || !partial || !isMap {
				kept[key] = excuse(w[key], inner, partial)
			}
		}
		return kept
	case []any:
		w, _ := wanted.([]any)
		wantedKeys, wantedRow := changedKeys(w)
		if gotKeys, gotRow := changedKeys(g); wantedRow && gotRow {
			if g[1] == nil || slices.ContainsFunc(gotKeys, func(key any) bool { return slices.Contains(wantedKeys, key) }) {
				return []any{g[0], g[1], wantedKeys}
			}
			return g
		}
		kept := slices.Clone(g)
		for i := range min(len(w), len(g)) {
			kept[i] = excuse(w[i], g[i], false)
		}
		return kept
	}
	return got
}
