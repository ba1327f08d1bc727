package result

// Figure describes one plot.
type Figure struct {
	Name    string `json:"name"` // for files: lower case, digits and dashes
	Title   string `json:"title"`
	Caption string `json:"caption,omitempty"`
	X       Axis   `json:"x"`
	Panel
	Lower *Panel `json:"lower,omitempty"` // a strip below that shares X, for residuals
}

// Panel is one frame of a figure. Its series are drawn in order, over the map.
type Panel struct {
	Y      Axis     `json:"y"`
	Series []Series `json:"series,omitempty"`
	Marks  []Mark   `json:"marks,omitempty"`
	Map    *Map     `json:"map,omitempty"`
}

// Axis spans its data unless Min < Max. With Names, position i is labelled
// Names[i], and on a vertical axis the first name is at the top.
type Axis struct {
	Label string   `json:"label"`
	Log   bool     `json:"log,omitempty"` // values that are not positive are left out
	Min   float64  `json:"min,omitempty"`
	Max   float64  `json:"max,omitempty"`
	Names []string `json:"names,omitempty"`
}

// Style says how a series is drawn, and so which of its fields count.
type Style string

// The styles of a series.
const (
	Line   Style = "line"   // through X, Y
	Dashed Style = "dashed" // likewise
	Steps  Style = "steps"  // a histogram's outline: X holds the len(Y)+1 edges
	Filled Style = "filled" // likewise, shaded
	Points Style = "points" // markers at X, Y, with bars XLow to XHigh and YLow to YHigh where given
	Band   Style = "band"   // the area from YLow to YHigh over X
	Bars   Style = "bars"   // horizontal bars from 0 to X at the heights Y
)

// Colour is a role in the palette. The values from 0 up tell curves apart, and wrap around.
type Colour int

// Colours with a fixed meaning.
const (
	Black  Colour = -1 // data
	Grey   Colour = -2 // references
	Green  Colour = -3 // the 1σ band
	Yellow Colour = -4 // the 2σ band
)

// Series is one curve, histogram or set of points. One without a label stays out of the legend.
type Series struct {
	Label  string    `json:"label,omitempty"`
	Style  Style     `json:"style"`
	Colour Colour    `json:"colour"`
	X      []float64 `json:"x"`
	Y      []float64 `json:"y,omitempty"`
	XLow   []float64 `json:"x_low,omitempty"`
	XHigh  []float64 `json:"x_high,omitempty"`
	YLow   []float64 `json:"y_low,omitempty"`
	YHigh  []float64 `json:"y_high,omitempty"`
}

// Mark is a labelled reference line across the frame. A mark widens an axis that has no set range.
type Mark struct {
	Label    string  `json:"label,omitempty"`
	At       float64 `json:"at"`
	Vertical bool    `json:"vertical,omitempty"`
}

// Map is a function on a grid: Z[j*len(X)+i] belongs to X[i], Y[j], both rising.
type Map struct {
	Label    string    `json:"label,omitempty"` // of the colour bar; without it only contours are drawn
	X        []float64 `json:"x"`
	Y        []float64 `json:"y"`
	Z        []float64 `json:"z"`
	Centre   *float64  `json:"centre,omitempty"` // asks for a diverging scale about this value
	Contours []Contour `json:"contours,omitempty"`
}

// Contour is a level of a map, named in the legend.
type Contour struct {
	Label string  `json:"label"`
	Level float64 `json:"level"`
}
