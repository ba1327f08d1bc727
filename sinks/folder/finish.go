package folder

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"

	"toymc/engine/result"
	"toymc/sinks/columnar"
)

// Finish writes a study's result.
func (f *Folder) Finish(summary []byte, page result.Page) error {
	if err := f.Claim(); err != nil {
		return err
	}
	return errors.Join(
		writeFile(f.Path("page.json"), os.Rename, func(w io.Writer) error { return json.NewEncoder(w).Encode(page) }),
		writeFile(f.Path("summary.parquet"), os.Rename, func(w io.Writer) error { return writeFlat(w, summary) }),
		writeFile(f.Path("summary.json"), os.Rename, func(w io.Writer) error { _, err := w.Write(summary); return err }))
}

// Page returns the stored tables and figures.
func (f *Folder) Page() (page result.Page, err error) {
	if err = readJSON(f.Path("page.json"), &page); errors.Is(err, fs.ErrNotExist) {
		return page, badUsage("%s has no result yet; see `toymc status`, or finish it with `toymc merge`", f.Dir)
	}
	return page, err
}

// writeFlat writes every number of a summary as a row: its scan point, its dotted name, its value and its error.
func writeFlat(out io.Writer, summary []byte) error {
	var root map[string]any
	if err := json.Unmarshal(summary, &root); err != nil {
		return err
	}
	w, err := columnar.NewWriter(out, "parquet", []columnar.Column{{Name: "point", Kind: columnar.Integer}, {Name: "name", Kind: columnar.Text}, {Name: "value"}, {Name: "error"}})
	if err != nil {
		return err
	}
	var walk func(point int, path string, value, err any)
	walk = func(point int, path string, value, err any) {
		switch v := value.(type) {
		case float64:
			e, known := err.(float64)
			if !known {
				e = math.NaN()
			}
			c := w.Columns
			c[0].Integers, c[1].Texts, c[2].Floats, c[3].Floats = append(c[0].Integers, int64(point)), append(c[1].Texts, path[1:]), append(c[2].Floats, v), append(c[3].Floats, e)
		case []any:
			for i, item := range v {
				if path == ".points" {
					walk(i, "", item, nil)
				} else {
					walk(point, path+"."+strconv.Itoa(i), item, nil)
				}
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if key == "value" && path != "" {
					walk(point, path, v[key], v["error"])
				} else if key != "error" {
					walk(point, path+"."+key, v[key], nil)
				}
			}
		}
	}
	walk(-1, "", root, nil)
	return w.Close()
}
