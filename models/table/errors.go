package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// catch, when deferred, turns a panic into an error. The Arrow and ROOT
// libraries report many kinds of damage that way.
func catch(path string, err *error) {
	r := recover()
	if r == nil {
		return
	}
	cause := fmt.Errorf("%v", r)
	if strings.Contains(cause.Error(), "version=") {
		*err = fmt.Errorf("%s: the file is damaged or comes from a ROOT newer than 6.38 (%w); write it again with uproot or an older ROOT", path, cause)
		return
	}
	*err = damaged(path, cause)
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s: the file is damaged, cut short or not in the format that its extension names (%w); copy or write it again", path, cause)
}

func notNumeric(path, column, holds string) error {
	return fmt.Errorf("%s: column %q holds %s, not one number per row; use a numeric or boolean column, or write the quantity you need as one", path, column, holds)
}

// badValue reports a value of a binary file. People count rows from 1, and
// their programs from 0.
func badValue(path string, index int, column, value string) error {
	return fmt.Errorf("%s: row %d (index %d): column %q is %s; give a finite number or remove the row", path, index+1, index, column, value)
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// checkFinite reports the first NaN or infinity of a column.
func checkFinite(path, column string, values []float64) error {
	for i, v := range values {
		if !finite(v) {
			return badValue(path, i, column, fmt.Sprint(v))
		}
	}
	return nil
}

// list quotes names for a message. An ntuple can have thousands, so a long
// list is cut, keeping those that begin like wanted.
func list(names []string, wanted string) string {
	const most = 60
	if len(names) == 0 {
		return "(none)"
	}
	more := ""
	if len(names) > most {
		more = fmt.Sprintf(" and %d more", len(names)-most)
		names = slices.Clone(names)
		slices.SortStableFunc(names, func(a, b string) int { return commonPrefix(b, wanted) - commonPrefix(a, wanted) })
		names = names[:most]
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ") + more
}

func commonPrefix(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// quote shortens text from a file, which may be as long as a line.
func quote(s string) string {
	const most = 100
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return strconv.Quote(s)
}
