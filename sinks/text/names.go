package text

import (
	"fmt"
	"strings"

	"toymc/engine/result"
)

// TableFiles returns the name, without extension, of each table's file.
func TableFiles(tables []result.Table) []string {
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Name
	}
	return FileNames(names, "table")
}

// FileNames makes names distinct and safe on any file system: lower-case ASCII,
// digits and dashes. A name with none of these becomes fallback.
func FileNames(names []string, fallback string) []string {
	files := make([]string, len(names))
	taken := map[string]bool{}
	for i, name := range names {
		stem := slug(name)
		switch {
		case stem == "":
			stem = fallback
		case isDevice(stem):
			stem = fallback + "-" + stem
		}
		files[i] = stem
		for n := 2; taken[files[i]]; n++ {
			files[i] = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[files[i]] = true
	}
	return files
}

func slug(name string) string {
	const longest = 80
	s := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	return strings.TrimRight(s[:min(len(s), longest)], "-")
}

// isDevice reports whether Windows reserves the name, whatever its extension.
func isDevice(name string) bool {
	switch strings.TrimRight(name, "0123456789") {
	case "con", "prn", "aux", "nul":
		return len(name) == 3
	case "com", "lpt":
		return len(name) == 4
	}
	return false
}
