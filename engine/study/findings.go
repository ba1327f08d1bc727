package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models/spec"
)

// findings are what one point has to say.
type findings struct {
	fields  result.Object
	answer  string
	tables  []result.Table
	figures []result.Figure
	trends  []trend

	warnings, doubts []string // a doubt makes the result untrusted

	// For the kinds that draw a conclusion from all points.
	pulls    []pullSummary
	coverage []methodCoverage
}

func (f *findings) note(pairs ...any) { f.fields = f.fields.With(pairs...) }

// A study shows so many warnings and doubts.
const mostWarnings, mostDoubts = 20, 5

// withNew appends the texts that a list lacks, up to a length.
func withNew(list []string, most int, texts ...string) []string {
	for _, text := range texts {
		if len(list) < most && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func (p *point) warn(format string, args ...any) {
	p.warnings = withNew(p.warnings, mostWarnings, fmt.Sprintf(format, args...))
}

func (p *point) distrust(format string, args ...any) {
	p.doubts = withNew(p.doubts, mostDoubts, fmt.Sprintf(format, args...))
}

func (s *study) warn(texts ...string) {
	s.Page.Warnings = withNew(s.Page.Warnings, mostWarnings, texts...)
}

// table starts a table. The tables of one name from all points are joined.
func (f *findings) table(name, title, note string, header ...string) {
	f.tables = append(f.tables, result.Table{Name: name, Title: title, Note: note, Header: header})
}

// row adds to the last table. Numbers and estimates are rounded.
func (f *findings) row(cells ...any) {
	var row []string
	for _, c := range cells {
		if x, ok := c.(float64); ok {
			c = result.Number(x)
		}
		row = append(row, fmt.Sprint(c))
	}
	t := &f.tables[len(f.tables)-1]
	t.Rows = append(t.Rows, row)
}

// drawn reports whether this point gets figures of its own: in a scan, only the middle one does.
func (p *point) drawn() bool { return p.index == len(p.points)/2 }

func (p *point) figure(f result.Figure) {
	if p.drawn() {
		if len(p.at) > 0 {
			f.Title += ", at " + p.place()
		}
		p.figures = append(p.figures, f)
	}
}

func (p *point) place() string {
	var parts []string
	for _, f := range p.at {
		parts = append(parts, fmt.Sprintf("%s = %v", f.Key, f.Value))
	}
	return strings.Join(parts, ", ")
}

// noteDraw records where an ensemble's toys were drawn.
func (p *point) noteDraw(key string, e *toys.Ensemble) {
	values := result.Object{}
	for i, x := range e.Source.Model.Parameters {
		switch {
		case slices.Contains(e.Source.Priors, i):
			values = values.With(x.Name, x.Prior.Text)
		case !p.blind || p.nuisances() != "profiled":
			values = values.With(x.Name, e.Source.Hypotheses[0][i])
		}
	}
	p.note(key, values)
}

// assemble joins the points' findings into the summary and the page.
func (s *study) assemble() {
	first, health := s.points[0], &s.Page.Health
	for _, p := range s.points {
		s.warn(p.warnings...)
		s.Untrusted = withNew(s.Untrusted, mostDoubts, p.doubts...)
	}
	for _, e := range s.runner.Ensembles {
		health.Toys, health.Failed, health.OnBound = health.Toys+e.Tally.Toys, health.Failed+e.Tally.Failed, health.OnBound+e.Tally.OnBound
	}
	s.Summary = result.Of("kind", s.Kind, "seed", s.Seed, "toys", health.Toys, "failed_fits", health.Failed)
	if s.runner.Lacking > 0 {
		s.Summary = s.Summary.With("partial", true, "missing_toys", s.runner.Lacking)
		s.warn(fmt.Sprintf("This result is partial: %d toys are missing.", s.runner.Lacking))
	}
	if health.Toys > 0 {
		s.Summary = s.Summary.With("exact", s.exact(), "nuisances", first.nuisances(), "further_starts", s.runner.Starts)
	}
	if first.blind {
		s.Summary = s.Summary.With("blind", true)
		s.warn("The model has a blind parameter, so observed results that would reveal it are left out.")
	} else {
		s.Page.Study = s.file.Text
	}
	if s.kind.points || len(first.at) > 0 {
		var points []result.Object
		for _, p := range s.points {
			points = append(points, append(result.Of("at", p.at), p.fields...))
		}
		s.Summary = s.Summary.With("points", points)
	} else {
		s.Summary = append(s.Summary, first.fields...)
	}
	s.Summary = append(s.Summary, s.extra...)
	s.Page.Warnings = slices.Concat(s.Untrusted, s.Page.Warnings)
	s.Summary = s.Summary.With("trusted", len(s.Untrusted) == 0, "warnings", append([]string{}, s.Page.Warnings...))
	s.page()
}

func (s *study) page() {
	page, middle := &s.Page, s.points[len(s.points)/2]
	page.Title, page.Kind, page.Seed = cmp.Or(s.file.Title, s.Kind+" study"), s.Kind, uint64(s.Seed)
	if page.Answer == "" && len(s.points) > 1 {
		page.Answer = fmt.Sprintf("The study was done at %d points. At %s: %s", len(s.points), middle.place(), middle.answer)
	}
	page.Answer = cmp.Or(page.Answer, middle.answer)
	page.Tables = append(s.joinedTables(), page.Tables...)
	page.Figures = slices.Concat(s.trendFigures(), page.Figures, middle.figures)
	for i, f := range page.Figures {
		page.Figures[i] = f.Clean()
	}
	page.Methods = strings.TrimSpace(strings.ReplaceAll(s.kind.methods, "\n", " ") + " " + s.toyMethods(middle))
	s.worstToys()
}

func (s *study) joinedTables() (joined []result.Table) {
	for _, p := range s.points {
		var names, values []string
		for _, f := range p.at {
			names, values = append(names, f.Key), append(values, fmt.Sprint(f.Value))
		}
		for _, t := range p.tables {
			i := slices.IndexFunc(joined, func(j result.Table) bool { return j.Name == t.Name })
			if i < 0 {
				i, joined = len(joined), append(joined, result.Table{Name: t.Name, Title: t.Title, Note: t.Note, Header: slices.Concat(names, t.Header)})
			}
			for _, row := range t.Rows {
				joined[i].Rows = append(joined[i].Rows, slices.Concat(values, row))
			}
		}
	}
	return slices.DeleteFunc(joined, func(t result.Table) bool { return len(t.Rows) == 0 })
}

func (s *study) toyMethods(p *point) string {
	where := map[string]string{
		"nominal":  "at the declared values of the parameters",
		"profiled": "at the fit to the observed data under each hypothesis",
		"prior":    "with each nuisance parameter that has a prior drawn from it anew",
	}[p.nuisances()]
	switch {
	case s.Page.Health.Toys == 0:
		return ""
	case s.Toys == spec.Exact:
		return fmt.Sprintf("Probabilities are exact sums over the possible counts, %s.", where)
	}
	return fmt.Sprintf("%d pseudo-experiments were drawn %s, with every measured quantity fluctuating, auxiliary ones included. "+
		"None was dropped, %d failed, and ties count as part of a tail. Errors are Monte Carlo errors of one standard deviation.",
		s.Page.Health.Toys, where, s.Page.Health.Failed)
}

func (s *study) worstToys() {
	const most = 5
	worst := &s.Page.Health.Worst
	for _, e := range s.runner.Ensembles {
		for _, m := range e.Tally.FirstFailed {
			*worst = append(*worst, result.WorstToy{Ensemble: e.Name, Toy: m.Toy, Why: "it failed"})
		}
	}
	for _, e := range s.runner.Ensembles {
		for _, m := range e.Tally.Extremes {
			if name := e.Columns[e.Plan.Extreme]; name != "" && e.Point == len(s.points)/2 && !s.exact() {
				*worst = append(*worst, result.WorstToy{Ensemble: e.Name, Toy: m.Toy, Why: fmt.Sprintf("its %s is among the most extreme: %.4g", name, m.Value)})
			}
		}
	}
	*worst = (*worst)[:min(most, len(*worst))]
}
