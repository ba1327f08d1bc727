// Package result holds what a study has to say, as plain data: numbers with
// their errors, tables and figures. The sinks print and draw them.
package result

// Page is a finished study as a reader sees it. Every string is plain Unicode
// text, never markup, and every number in it is finite, so it survives JSON.
type Page struct {
	Title    string   `json:"title"`
	Kind     string   `json:"kind"`
	Answer   string   `json:"answer"` // one sentence that gives the result and defines it
	Tables   []Table  `json:"tables,omitempty"`
	Figures  []Figure `json:"figures,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Health   Health   `json:"health"`
	Methods  string   `json:"methods"` // a paragraph for an analysis note
	Seed     uint64   `json:"seed"`
	Version  string   `json:"version"`
	Study    string   `json:"study"` // the study file's text
}

// Table is a grid of cells that are already rounded. The first column names the row.
type Table struct {
	Name   string     `json:"name"` // for files: lower case, digits and dashes
	Title  string     `json:"title"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	Note   string     `json:"note,omitempty"`
}

// Health says how the fits behind a result went.
type Health struct {
	Toys    int64      `json:"toys"`
	Failed  int64      `json:"failed"`
	OnBound int64      `json:"on_bound"`
	Worst   []WorstToy `json:"worst,omitempty"`
}

// WorstToy names a toy that is worth a look with `toymc replay DIR --ensemble E --toy N`.
type WorstToy struct {
	Ensemble string `json:"ensemble"`
	Toy      int64  `json:"toy"`
	Why      string `json:"why"`
}
