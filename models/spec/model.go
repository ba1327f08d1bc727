package spec

// Model describes an experiment.
type Model struct {
	Where
	File         string             `key:"file" short:"scalar" doc:"a YAML file that holds the model"`
	Import       string             `key:"import" doc:"a HistFactory JSON workspace or a Combine datacard"`
	Patch        []string           `key:"patch" doc:"JSON Patch files, or a patchset, to apply to the workspace"`
	PatchName    string             `key:"patch_name" doc:"which patch of the patchset"`
	Measurement  string             `key:"measurement" doc:"which measurement of the workspace; the first by default"`
	Mass         string             `key:"mass" doc:"the value of $MASS in the datacard"`
	Parameters   Named[Parameter]   `key:"parameters" doc:"free parameters and constants"`
	Define       Named[Formula]     `key:"define" doc:"names for formulas"`
	Measurements Named[Measurement] `key:"measurements" doc:"single measured numbers, constraints included"`
	Channels     Named[Channel]     `key:"channels" doc:"sets of events, binned or not"`
}

// Parameter is a free parameter or, written as a bare number, a constant.
type Parameter struct {
	Where
	Value float64   `key:"value" short:"scalar" doc:"the truth that toys are drawn from"`
	Range []float64 `key:"range" doc:"[low, high]; .inf is allowed"`
	Fixed bool      `key:"fixed" doc:"keeps it at its value in fits"`
	Start float64   `key:"start" doc:"where fits begin, if not at the truth"`
	Label string    `key:"label" doc:"its name in plots"`
	Unit  string    `key:"unit" doc:"its unit"`
	Prior Formula   `key:"prior" doc:"a distribution, or a formula in the parameter"`
	Blind bool      `key:"blind" doc:"keeps its observed value out of all output"`
}

// Bare reports whether the parameter was written as a bare number.
func (p Parameter) Bare() bool { return p.Has("short") }

// Measurement is one measured number, or several correlated ones.
type Measurement struct {
	Where
	Follows     Formula     `key:"follows" short:"scalar" required:"yes" doc:"its distribution, such as poisson(s + b)"`
	Observed    []float64   `key:"observed" doc:"what was measured"`
	Correlation [][]float64 `key:"correlation" doc:"the correlation matrix of a Gaussian with several means"`
}

// Channel is a set of events.
type Channel struct {
	Where
	Observables Named[Observable] `key:"observables" required:"yes" doc:"what is measured of each event"`
	Samples     Named[Sample]     `key:"samples" doc:"the kinds of event, each with a Poisson count"`
	Events      Count             `key:"events" doc:"the size of a sample of fixed size"`
	Shape       Formula           `key:"shape" doc:"the shape of a sample of fixed size"`
	Data        *Data             `key:"data" doc:"the observed events or counts"`
}

// Observable is a measured property of an event.
type Observable struct {
	Where
	Range  []float64 `key:"range" doc:"[low, high]"`
	Bins   Count     `key:"bins" doc:"the number of equal bins"`
	Edges  []float64 `key:"edges" doc:"the edges of the bins"`
	Values []float64 `key:"values" doc:"the values of a category"`
	Label  string    `key:"label" doc:"its name in plots"`
	Unit   string    `key:"unit" doc:"its unit"`
}

// Sample is one kind of event in a channel.
type Sample struct {
	Where
	Yield       Formula           `key:"yield" doc:"the expected number of events inside the ranges"`
	Shape       Formula           `key:"shape" doc:"any formula of the observables; it is normalised"`
	Shapes      Named[Formula]    `key:"shapes" doc:"alternative shapes, of which each fit takes the best"`
	Penalty     float64           `key:"penalty" needs:"shapes" doc:"added to -2 ln L for each free parameter of the chosen shape; 1 by default"`
	Template    *Template         `key:"template" doc:"the expected events in each bin"`
	Scale       Formula           `key:"scale" doc:"a factor on the template"`
	Systematics Named[Systematic] `key:"systematics" doc:"variations of the template, each with a unit Gaussian parameter"`
}

// Template is a histogram, inline or from a file.
type Template struct {
	Where
	Counts    []float64 `key:"counts" short:"list" without:"file factor" doc:"the contents of the bins"`
	Factor    float64   `key:"factor" short:"scalar" without:"file errors" doc:"for a systematic: the ratio to the nominal template"`
	Errors    []float64 `key:"errors" doc:"their statistical errors"`
	File      string    `key:"file" doc:"a ROOT file, or a table with one row for each bin"`
	Histogram string    `key:"histogram" needs:"file" doc:"the TH1 in the ROOT file"`
	Column    string    `key:"column" needs:"file" without:"histogram" doc:"the column of the table"`
}

// Systematic is a template at +1σ and -1σ of one source.
type Systematic struct {
	Where
	Up   Template `key:"up" required:"yes" doc:"the template at +1σ, or its ratio to the nominal"`
	Down Template `key:"down" required:"yes" doc:"the template at -1σ, or its ratio to the nominal"`
}

// Data is what was observed in a channel.
type Data struct {
	Where
	File      string        `key:"file" short:"scalar" doc:"a CSV, TSV, Parquet, Arrow or ROOT file"`
	Events    [][]float64   `key:"events" short:"list" without:"file counts" doc:"the events, each a number or a list in the order of the observables"`
	Counts    []float64     `key:"counts" without:"file" doc:"the contents of the bins; the last observable varies fastest"`
	Tree      string        `key:"tree" needs:"file" without:"histogram" doc:"the TTree in the ROOT file"`
	Histogram string        `key:"histogram" needs:"file" doc:"the TH1 in the ROOT file"`
	Columns   Named[string] `key:"columns" needs:"file" without:"histogram" doc:"the column for each observable, where the names differ"`
	Cut       Formula       `key:"cut" needs:"file" without:"histogram" doc:"a formula of the file's columns; events where it is 0 are left out"`
}
