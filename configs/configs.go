// Package configs embeds the example studies, so that an installed binary needs no checkout.
package configs

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Names lists the examples.
func Names() (names []string) {
	entries, _ := files.ReadDir(".")
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.Name(), ".yaml"))
	}
	return names
}

// Text returns an example.
func Text(name string) (string, bool) {
	text, err := files.ReadFile(strings.TrimSuffix(name, ".yaml") + ".yaml")
	return string(text), err == nil
}

// Title returns an example's title.
func Title(name string) string {
	text, _ := Text(name)
	_, rest, _ := strings.Cut(text, "\ntitle: ")
	title, _, _ := strings.Cut(rest, "\n")
	return title
}
