package spec

import (
	"reflect"
	"slices"
	"strings"
)

// Study says what to do with a model. A key tagged `for` belongs to those kinds only.
type Study struct {
	Where
	Kind      string         `key:"kind" required:"yes" of:"fit pulls likelihood-ratio coverage interval exclusion significance look-elsewhere goodness-of-fit consistency systematics" doc:"the kind of study"`
	Toys      Count          `key:"toys" of:"exact" doc:"the number of toys in each ensemble, or exact"`
	Seed      Count          `key:"seed" doc:"the seed of the random streams; 1 by default"`
	Truth     Named[float64] `key:"truth" doc:"values that replace the model's own"`
	Scan      Named[Axis]    `key:"scan" doc:"a grid of such values; the study is done at each point"`
	Generate  *Model         `key:"generate" doc:"another model to draw the toys from"`
	Keep      string         `key:"keep" of:"all failed none" doc:"which toys' rows are written"`
	Nuisances string         `key:"nuisances" of:"profiled nominal prior" doc:"where toys are drawn"`
	Parameter []string       `key:"parameter" doc:"the parameter of interest, or several"`

	Precision  float64        `key:"precision" for:"likelihood-ratio interval exclusion significance look-elsewhere" doc:"the relative error to reach, in place of toys"`
	Statistic  Formula        `key:"statistic" for:"likelihood-ratio coverage interval exclusion significance" doc:"the test statistic: a name, or a formula of the data"`
	Test       Named[float64] `key:"test" for:"likelihood-ratio exclusion" doc:"the values that are tested"`
	Thresholds []float64      `key:"thresholds" for:"likelihood-ratio look-elsewhere" doc:"values of the statistic whose tail probabilities are wanted"`
	ErrorBars  string         `key:"error_bars" for:"fit" of:"garwood babar" doc:"the Poisson error bars in plots"`

	Estimators []string `key:"estimators" for:"pulls" of:"likelihood least-squares pearson" doc:"how each toy is fitted"`
	Errors     string   `key:"errors" for:"pulls" of:"hessian profile" doc:"which errors the pulls use"`
	Derived    []string `key:"derived" for:"pulls fit" doc:"names from define to follow like parameters"`
	Results    string   `key:"results" for:"pulls" doc:"a table of another program's fits, with columns P and P_error"`

	Methods   []string    `key:"methods" for:"coverage interval exclusion" of:"wald likelihood neyman-central neyman-upper feldman-cousins flip-flop cls cls-asymptotic bayes-central bayes-shortest bayes-upper bayes-lower" doc:"the interval methods"`
	Level     float64     `key:"level" for:"coverage interval exclusion" doc:"the confidence level or credibility"`
	Calibrate string      `key:"calibrate" for:"coverage" of:"profiled nominal prior" doc:"where a method draws its own toys"`
	Length    bool        `key:"length" for:"coverage" doc:"also find the intervals' mean length"`
	Belt      Named[Axis] `key:"belt" for:"interval" doc:"a grid on which to write the whole confidence belt"`
	Priors    []Formula   `key:"priors" for:"interval" doc:"other priors for the parameter, to compare"`

	H0             Named[float64] `key:"h0" for:"significance look-elsewhere" doc:"the null hypothesis"`
	H1             Named[float64] `key:"h1" for:"significance" doc:"the alternative hypothesis"`
	Size           float64        `key:"size" needs:"h1" for:"significance" doc:"the size of the test whose power is given; 0.05 by default"`
	PriorOdds      float64        `key:"prior_odds" for:"significance" doc:"P(h1)/P(h0)"`
	Select         []float64      `key:"select" for:"significance" doc:"cuts on the posterior probability of h1"`
	Search         Named[Axis]    `key:"search" for:"look-elsewhere" doc:"the grid of one or two search parameters"`
	ReferenceLevel float64        `key:"reference_level" for:"look-elsewhere" doc:"the q0 at which upcrossings are counted; 1 by default"`

	Statistics []string `key:"statistics" for:"goodness-of-fit" of:"saturated pearson ks ad density" doc:"the tests"`
	JoinBins   bool     `key:"join_bins" for:"goodness-of-fit" doc:"joins sparse bins for Pearson's χ²"`
	MinEvents  float64  `key:"min_events" for:"goodness-of-fit" doc:"the events that a joined bin must expect; 7 by default"`

	Analyses []Analysis `key:"analyses" for:"consistency" doc:"the two analyses"`
	Checks   Count      `key:"checks" for:"consistency" doc:"how many such comparisons were made"`

	Correlations []Correlation `key:"correlations" for:"systematics" doc:"correlations between inputs"`
	Alternatives *Alternatives `key:"alternatives" for:"systematics" doc:"other models whose spread is an error"`
	Bias         float64       `key:"bias" for:"systematics" doc:"a bias found in simulation, added in quadrature"`
}

// Analysis is one way to measure a quantity.
type Analysis struct {
	Where
	Estimate   Formula `key:"estimate" doc:"a formula of the data"`
	Fit        string  `key:"fit" doc:"a parameter to fit"`
	Model      *Model  `key:"model" doc:"the model to fit, if not the study's"`
	Systematic float64 `key:"systematic" doc:"a systematic error that the other analysis does not share"`
}

// Correlation is the correlation coefficient of two inputs.
type Correlation struct {
	Where
	Between []string `key:"between" required:"yes" doc:"the two parameters"`
	Value   float64  `key:"value" required:"yes" doc:"the coefficient"`
}

// Alternatives are other models for the same data.
type Alternatives struct {
	Where
	Models []Model `key:"models" required:"yes" doc:"the other models"`
	Are    string  `key:"are" required:"yes" of:"extreme typical" doc:"extreme if the truth lies between them, typical if they are a sample"`
}

// check refuses keys of another kind of study, and values out of range.
func (s *Study) check(p *Problems) {
	for field := range reflect.TypeFor[Study]().Fields() {
		key, kinds := field.Tag.Get("key"), strings.Fields(field.Tag.Get("for"))
		if len(kinds) > 0 && s.Has(key) && !slices.Contains(kinds, s.Kind) {
			p.Addf(s.At(key), "`%s` means nothing to a %s study, only to %s; remove it", key, s.Kind, strings.Join(kinds, ", "))
		}
	}
	fractions := func(key string, values ...float64) {
		for _, v := range values {
			if s.Has(key) && !(0 < v && v < 1) {
				p.Addf(s.At(key), "`%s` is a fraction between 0 and 1, not %g; write 95%% as 0.95", key, v)
			}
		}
	}
	fractions("level", s.Level)
	fractions("precision", s.Precision)
	fractions("size", s.Size)
	fractions("select", s.Select...)
	positive := func(key string, v float64) {
		if s.Has(key) && v <= 0 {
			p.Addf(s.At(key), "`%s` must be above 0, not %g", key, v)
		}
	}
	if s.Toys != Exact {
		positive("toys", float64(s.Toys))
	}
	positive("prior_odds", s.PriorOdds)
	positive("reference_level", s.ReferenceLevel)
	positive("min_events", s.MinEvents)
	positive("checks", float64(s.Checks))
	if s.Has("precision") && s.Has("toys") {
		p.Addf(s.At("precision"), "`precision` takes the place of `toys`; keep one of them")
	}
	if !s.Has("seed") {
		s.Seed = 1
	}
	for _, words := range []*[]string{&s.Methods, &s.Statistics, &s.Estimators, &s.Parameter, &s.Derived} {
		seen := map[string]bool{}
		*words = slices.DeleteFunc(*words, func(w string) bool { repeat := seen[w]; seen[w] = true; return repeat })
	}
}
