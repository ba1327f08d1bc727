package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"toymc/configs"
	"toymc/engine/result"
	"toymc/engine/study"
	"toymc/engine/toys"
	"toymc/models/spec"
	"toymc/sampler"
	"toymc/sinks/text"
)

var checkCommand = command{name: "check", arguments: "FILE", least: 1, most: 1, summary: "validate a file, list its model, and estimate the study's time",
	details: "FILE is a study, a model, a HistFactory workspace or a datacard. Nothing is written.",
	define: func(c *console, flags *pflag.FlagSet) func([]string) error {
		var s studyFlags
		var o outputFlags
		s.define(flags, true)
		return func(args []string) error {
			file, err := s.load(args[0])
			if err != nil {
				return err
			}
			page, err := study.Describe(c.ctx, file)
			if err != nil {
				return err
			}
			if file.Study != nil {
				runner := &toys.Runner{Mode: toys.Inspect, Workers: o.threads()}
				if _, err := study.Run(c.ctx, file, runner); err != nil && !errors.Is(err, toys.ErrPending) {
					return err
				}
				took, err := runner.Time(c.ctx)
				if err != nil {
					return err
				}
				if n := (toys.Part{Pieces: runner.Plan.Share(sampler.Shard{})}).Size(); n > 0 {
					page.Answer += fmt.Sprintf(" The %s study draws %s, in about %s of CPU time here.", file.Study.Kind, result.Count(n, "toy"), roughly(took))
				}
			}
			for _, warning := range page.Warnings {
				c.warn(warning)
			}
			return text.PrintAll(c.stdout, *page)
		}
	}}

var exampleCommand = command{name: "example", arguments: "[NAME]", most: 1, summary: "list the example studies, or print one",
	details: "  toymc example peak-pulls > study.yaml",
	define: func(c *console, _ *pflag.FlagSet) func([]string) error {
		return func(args []string) error {
			if len(args) == 0 {
				for _, name := range configs.Names() {
					fmt.Fprintf(c.stdout, "%-26s%s\n", name, configs.Title(name))
				}
				return nil
			}
			example, ok := configs.Text(args[0])
			if !ok {
				return spec.Pos{}.Unknown("example", args[0], configs.Names())
			}
			_, err := fmt.Fprint(c.stdout, example)
			return err
		}
	}}

var schemaCommand = command{name: "schema", summary: "print the JSON Schema of a study file, for editors",
	details: `Save it, and start a study file with the line

  # yaml-language-server: $schema=toymc.schema.json`,
	define: func(c *console, _ *pflag.FlagSet) func([]string) error {
		return func([]string) error { return c.printJSON(spec.Schema()) }
	}}

func (c *console) printJSON(value any) error {
	encoder := json.NewEncoder(c.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
