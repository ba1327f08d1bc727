package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"toymc/configs"
	"toymc/models/spec"
)

func completionCommand() command {
	return command{name: "completion", arguments: "SHELL", least: 1, most: 1, summary: "print the completion script for bash, zsh or fish",
		details: `  source <(toymc completion bash)     # in ~/.bashrc; for zsh, after compinit
  toymc completion fish | source`,
		define: func(c *console, _ *pflag.FlagSet) func([]string) error {
			return func(args []string) error {
				switch args[0] {
				case "fish":
					c.fishCompletion()
				case "zsh":
					fmt.Fprintln(c.stdout, "autoload -U +X bashcompinit && bashcompinit")
					fallthrough
				case "bash":
					c.bashCompletion()
				default:
					return spec.Pos{}.Unknown("shell", args[0], []string{"bash", "zsh", "fish"})
				}
				return nil
			}
		}}
}

// words returns what may follow a command, other than a file.
func (c *console) words(cmd command) (words []string) {
	flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
	cmd.define(c, flags)
	flags.VisitAll(func(f *pflag.Flag) { words = append(words, "--"+f.Name) })
	return append(words, map[string][]string{"example": configs.Names(), "completion": {"bash", "zsh", "fish"}}[cmd.name]...)
}

func (c *console) bashCompletion() {
	fmt.Fprintf(c.stdout, "_toymc() {\n  local current=${COMP_WORDS[COMP_CWORD]} offer=\n  case $COMP_CWORD:${COMP_WORDS[1]} in\n    1:* | 2:help) offer='help %s' ;;\n", strings.Join(commandNames(), " "))
	for _, cmd := range commands() {
		when := "[[ $current == -* ]] && "
		if words := c.words(cmd); len(words) > 0 {
			if !strings.HasPrefix(words[0], "-") {
				when = ""
			}
			fmt.Fprintf(c.stdout, "    *:%s) %soffer='%s' ;;\n", cmd.name, when, strings.Join(words, " "))
		}
	}
	fmt.Fprint(c.stdout, "  esac\n  COMPREPLY=($(compgen -W \"$offer\" -- \"$current\"))\n}\ncomplete -o default -F _toymc toymc\n")
}

func (c *console) fishCompletion() {
	fmt.Fprintf(c.stdout, "complete -c toymc -f -n __fish_use_subcommand -a 'help %s'\n", strings.Join(commandNames(), " "))
	for _, cmd := range commands() {
		for _, word := range c.words(cmd) {
			option := "-f -a " + word
			if name, ok := strings.CutPrefix(word, "--"); ok {
				option = "-l " + name
			}
			fmt.Fprintf(c.stdout, "complete -c toymc -n '__fish_seen_subcommand_from %s' %s\n", cmd.name, option)
		}
	}
}
