package output

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/test/oracle"
)

func anyValue(d oracle.Dice, depth int) string {
	switch kind := d.IntN(7); {
	case kind < 1 && depth < 3:
		return "[" + d.Some(3, ",", func() string { return anyValue(d, depth+1) }) + "]"
	case kind < 3 && depth < 3:
		return anyMap(d, depth)
	case kind == 3:
		return d.Pick("null", "true", "false", "7", "1.5")
	}
	return oracle.JSON(d.Text(4, "word", " é", "\n", "\r\n", ": x", "\tx"))
}

func anyMap(d oracle.Dice, depth int) string {
	return "{" + d.Some(3, ",", func() string { return `"` + d.Pick("z", "a", "B", "diff") + `":` + anyValue(d, depth+1) }) + "}"
}

func stateReturn(d oracle.Dice, mayWarn, sharesIDs bool) string {
	n, results := 0, []string{"true", "true", d.Pick("false", "null")}
	return "{" + d.Some(1+d.IntN(14), ",", func() string {
		n++
		own, changes, more := fmt.Sprint("s", n), "{}", d.Pick("", "", "", `,"__parallel__":true`)
		id, name, number := own, d.Pick(own, "/etc/x"), d.IntN(20)
		if sharesIDs {
			id, name, number, more = d.Pick("a", "b", own), own, n, ""
		}
		if d.OneIn(3) {
			changes = anyMap(d, 1)
		}
		if mayWarn && d.OneIn(8) {
			more += `,"warnings":["` + d.Text(30, "some ", "warning ") + `end","Another"]`
		}
		return fmt.Sprintf(`"file_|-%s_|-%s_|-managed":{"result":%s,"comment":%q,"changes":%s,"name":%[2]q,"__id__":%[1]q,"__sls__":"web","__run_num__":%[6]d,"start_time":"10:00:00.5","duration":%s%s}`,
			id, name, d.Pick(results...), d.Pick("", "Done", "a\nb\n"), changes, number, d.Pick("0.5", "12.0", "640.125"), more)
	}) + "}"
}

func TestLayoutAgreesWithSalt(t *testing.T) {
	oracle.Compare(t, oracle.Question{
		Name: "outputter", Asked: 5000, Recorded: 80,
		Generate: func(d oracle.Dice) string {
			if d.OneIn(2) {
				return fmt.Sprintf(`[%q,{"color":%t%s},{"web1":%s}]`, d.Pick("nested", "nested", "json", "yaml", "txt", "raw"), d.OneIn(3),
					d.Pick("", "", `,"output_indent":-1`, `,"output_indent":3`), anyValue(d, 0))
			}
			mode := d.Pick("full", "full", "full_id", "terse", "terse_id", "mixed", "changes", "filter")
			// Salt runs a terse state's line into its warnings.
			compressed, tabular, colored := d.OneIn(3), d.Pick("false", "false", "true", `"{0}{4:>8} {2}.{3} {1!r} {6[duration]:.1f}{5}"`), d.OneIn(3)
			more := fmt.Sprintf(`"state_compress_ids":%t,"state_tabular":%s,"state_output_pct":%t`, compressed, tabular, d.OneIn(3))
			return fmt.Sprintf(`["highstate",{%s,"color":%t,"state_output":%q,"state_verbose":%t,"state_output_profile":%t,"state_output_terse":["None"],"state_output_exclude":["True"]},{"web1":%s}]`,
				more, colored, mode, !d.OneIn(5), !d.OneIn(5), stateReturn(d, mode == "full" && !compressed, compressed))
		},
		Ours: func(input string) (string, error) {
			question, err := jsonio.Load("", input)
			if err != nil {
				return "", err
			}
			items, _ := data.Items(question)
			opts := items[1].(*data.Map)
			options := Options{
				Format: data.Str(items[0]), Color: opts.Get("color") == true, StateOutput: opts.Text("state_output"),
				HideUnchanged: opts.Get("state_verbose") == false, HideTimes: opts.Get("state_output_profile") == false,
				Terse: []string{"None"}, Exclude: []string{"True"},
				CompressIDs: opts.Get("state_compress_ids") == true, Percentages: opts.Get("state_output_pct") == true, Tabular: opts.Get("state_tabular") == true,
			}
			options.TerseFormat, _ = opts.Get("state_tabular").(string)
			if indent, ok := opts.Get("output_indent").(int64); ok {
				options.Indent = new(int(indent))
			}
			var b strings.Builder
			p, err := New(&b, options)
			if err == nil {
				err = errors.Join(p.Host("web1", items[2].(*data.Map).Get("web1"), false), p.Close())
			}
			return b.String(), err
		},
	})
}
