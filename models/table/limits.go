package table

import "fmt"

// The limits lie far above real use. They turn a wrong or damaged file into a
// message before it exhausts the memory.
const (
	maxRows   = 200_000_000
	maxLine   = 1 << 20 // bytes in a row of text
	maxBuffer = 1 << 31 // bytes in one Arrow or Parquet buffer
)

func checkRows(path string, rows int64) error {
	if rows > maxRows {
		return fmt.Errorf("%s: more rows than the limit of %d; select the events you need into a smaller file", path, maxRows)
	}
	return nil
}

// newColumns reserves room for rows values in each of n columns, within
// reason: the count comes from a file that may be damaged.
func newColumns(n int, rows int64) [][]float64 {
	const maxValues = 1 << 27
	columns := make([][]float64, n)
	for i := range columns {
		columns[i] = make([]float64, 0, max(0, min(rows, maxValues/int64(n))))
	}
	return columns
}
