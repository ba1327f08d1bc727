package folder

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"toymc/models/spec"
)

// Format is the version of the folder's layout.
const Format = 1

// Numerics is the version of the random streams, the fits and the tallies. It
// rises whenever a toy's row could change, and toys of two versions are never mixed.
const Numerics = 2

// Record is run.json: what is needed to repeat a run.
type Record struct {
	Format    int               `json:"format"`
	Numerics  int               `json:"numerics"`
	Program   string            `json:"program"`
	Study     string            `json:"study"`
	Overrides []string          `json:"overrides"`
	Toys      int64             `json:"toys"` // as the study asks; 0 if it leaves that open
	Rows      string            `json:"rows"` // the format of the toys' files
	Shards    int               `json:"shards,omitempty"`
	Blind     bool              `json:"blind,omitempty"`
	Resolved  map[string]string `json:"resolved"`
	Inputs    []Input           `json:"inputs"`
}

// Input is a file that the study reads.
type Input struct {
	spec.Input
	Original string `json:"original"` // its absolute path
	Copy     string `json:"copy"`     // within the folder, unless it is very large or the study is blind
}

var observedKey = regexp.MustCompile(`\.(observed|data)(\.|=|$)`)

func newRecord(file *spec.File, overrides []string, rows, program string) (Record, error) {
	r := Record{Format: Format, Numerics: Numerics, Program: program, Study: file.Path, Overrides: append([]string{}, overrides...),
		Toys: int64(file.Study.Toys), Rows: rows, Resolved: maps.Clone(file.Resolved)}
	r.Resolved["study.kind"], r.Resolved["study.seed"] = file.Study.Kind, strconv.FormatInt(int64(file.Study.Seed), 10)
	r.Resolved["study.keep"] = cmp.Or(file.Study.Keep, "all")
	for key, value := range r.Resolved {
		r.Blind = r.Blind || strings.HasSuffix(key, ".blind") && slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value))
	}
	if r.Blind {
		for key, value := range r.Resolved {
			if observedKey.MatchString(key) {
				r.Resolved[key] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key+value)))
			}
		}
		r.Overrides = slices.DeleteFunc(r.Overrides, observedKey.MatchString)
	}
	for _, in := range file.Files.Inputs {
		original, err := filepath.Abs(in.Real)
		if err != nil {
			return r, err
		}
		r.Inputs = append(r.Inputs, Input{in, original, "inputs/" + in.SHA256[:12] + filepath.Ext(in.Path)})
	}
	return r, nil
}

// identity lists all that decides a toy's row. A title, comments and the number of toys or the size of the precision do not.
func (r Record) identity() map[string]string {
	id := maps.Clone(r.Resolved)
	delete(id, "title")
	if r.Toys != int64(spec.Exact) {
		delete(id, "study.toys")
	}
	if r.precision() > 0 {
		id["study.precision"] = "given"
	}
	id["the numerics version"], id["the format of the rows"] = strconv.Itoa(r.Numerics), r.Rows
	for _, in := range r.Inputs {
		if ext := strings.ToLower(filepath.Ext(in.Path)); ext != ".yaml" && ext != ".yml" && (in.Path != r.Study || ext == ".json" || ext == ".txt") {
			id["the contents of "+filepath.Base(in.Path)] += in.SHA256[:12]
		}
	}
	return id
}

func (r Record) precision() float64 {
	precision, _ := strconv.ParseFloat(r.Resolved["study.precision"], 64)
	return precision
}

// exceeds reports whether r asks for more of the same study than another record does.
func (r Record) exceeds(other Record) bool {
	return r.Toys > other.Toys || r.precision() < other.precision()
}

// differences says how another record describes another study; nothing if it is the same.
func (r Record) differences(other Record) (lines []string) {
	const most = 6
	here, there := r.identity(), other.identity()
	keys := maps.Clone(here)
	maps.Copy(keys, there)
	short := func(value string) string { return fmt.Sprintf("%.60s", cmp.Or(value, "not given")) }
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if here[key] != there[key] && len(lines) < most {
			lines = append(lines, fmt.Sprintf("%s is %s, not %s", key, short(here[key]), short(there[key])))
		}
	}
	return lines
}
