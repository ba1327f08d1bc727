// Package histfactory imports HistFactory workspaces in pyhf's JSON format, with pyhf's meaning.
package histfactory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toymc/models/spec"
	"toymc/models/template"
)

// Workspace is the JSON file.
type Workspace struct {
	Channels     []Channel
	Observations []Observation
	Measurements []Measurement
}

// Observation is the counts of a channel.
type Observation struct {
	Name string
	Data Numbers
}

// Channel is a histogram and the samples that fill it.
type Channel struct {
	Name    string
	Samples []Sample
}

// Sample is a nominal histogram and what modifies it.
type Sample struct {
	Name      string
	Data      Numbers
	Modifiers []Modifier
}

// Modifier is the effect of one parameter, or one for each bin, on a sample.
type Modifier struct {
	Name, Type string
	Data       ModifierData
}

// ModifierData holds whichever of these fields the modifier's type uses.
type ModifierData struct {
	Hi, Lo *float64
	HiData Numbers `json:"hi_data"`
	LoData Numbers `json:"lo_data"`
	Errors Numbers `json:"-"`
}

// UnmarshalJSON reads a list as Errors, and an object as the other fields.
func (d *ModifierData) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return d.Errors.UnmarshalJSON(text)
	}
	type fields ModifierData
	return json.Unmarshal(text, (*fields)(d))
}

// Numbers is a list in which null is an error, not zero.
type Numbers []float64

// UnmarshalJSON refuses a list with null in it.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	if text[0] == '[' && bytes.Contains(text, []byte("null")) {
		return fmt.Errorf("the list of numbers %.60s holds null", bytes.Join(bytes.Fields(text), []byte(" ")))
	}
	return json.Unmarshal(text, (*[]float64)(n))
}

// Measurement names the parameter of interest and overrides defaults.
type Measurement struct {
	Name   string
	Config struct {
		POI        string
		Parameters []Setting
	}
}

// Setting overrides the defaults of a parameter, with one value for each of its components.
type Setting struct {
	Name                            string
	Inits, Auxdata, Sigmas, Factors Numbers
	Bounds                          [][2]float64
	Fixed                           *bool
}

// Import reads the workspace that a model names, applies its patches and lowers it.
func Import(files *spec.Files, m *spec.Model) (*template.Model, error) {
	path, text, err := files.Text(m.At("import"), m.Import)
	if err != nil {
		return nil, err
	}
	at := spec.Pos{File: path}
	var w Workspace
	if len(m.Patch) > 0 || m.PatchName != "" {
		if err := decode(at, text, new(struct{})); err != nil {
			return nil, err
		}
		if text, err = patched(files, m, text); err != nil {
			return nil, err
		}
		at.File += " (patched)"
	}
	if err := decode(at, text, &w); err != nil {
		return nil, err
	}
	if len(w.Channels) == 0 || len(w.Measurements) == 0 {
		return nil, at.Errorf("this is no HistFactory workspace: it needs `channels` and `measurements`")
	}
	var names []string
	for _, measurement := range w.Measurements {
		names = append(names, measurement.Name)
	}
	chosen := slices.Index(names, m.Measurement)
	if chosen < 0 && m.Measurement != "" {
		return nil, m.At("measurement").Unknown("measurement", m.Measurement, names)
	}
	model, err := Lower(w.Channels, w.Observations, w.Measurements[max(chosen, 0)])
	if err != nil {
		return nil, at.Errorf("%w", err)
	}
	return model, nil
}

// decode is json.Unmarshal with the line and column of a mistake.
func decode(at spec.Pos, text []byte, into any) error {
	err := json.Unmarshal(text, into)
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		before := text[:syntax.Offset]
		at.Line, at.Column = 1+bytes.Count(before, []byte("\n")), max(1, len(before)-1-bytes.LastIndexByte(before, '\n'))
		return at.Errorf("not valid JSON: %w; check it with `pyhf inspect`", err)
	case errors.As(err, &mismatch):
		wanted := strings.NewReplacer("float64", "number", "slice", "array", "struct", "object").Replace(mismatch.Type.Kind().String())
		return at.Errorf("%s holds a JSON %s where the HistFactory format has a JSON %s; check it with `pyhf inspect`", strings.ToLower(mismatch.Field), mismatch.Value, wanted)
	case err != nil:
		return at.Errorf("%w; check it with `pyhf inspect`", err)
	}
	return nil
}
