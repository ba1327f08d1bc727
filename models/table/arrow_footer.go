package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	flatbuffers "github.com/google/flatbuffers/go"
)

const (
	arrowMagic   = "ARROW1"
	messageStart = "\xff\xff\xff\xff"
)

// Positions of fields in the tables of Arrow's File.fbs and Schema.fbs.
const (
	footerSchema, footerDictionaries, footerBatches = 1, 2, 3
	schemaFields, schemaMetadata                    = 1, 2
	fieldChildren, fieldMetadata                    = 5, 6
)

// checkArrowFile makes two checks that the library lacks. It allocates whatever
// a length in the footer says, which can end the process, and it does not
// notice batches that the footer leaves out.
func checkArrowFile(path string, data *io.SectionReader) error {
	switch head := string(bytesAt(data, 0, 6)); {
	case strings.HasPrefix(head, messageStart), strings.HasPrefix(head, "FEA1"):
		return fmt.Errorf("%s: this is an Arrow stream or Feather version 1, not an Arrow file; write it with pyarrow.feather.write_feather or pyarrow.ipc.new_file", path)
	case head != arrowMagic:
		return damaged(path, errors.New("no Arrow signature"))
	}
	footer, err := readFooter(data)
	if err != nil {
		return damaged(path, err)
	}
	budget := len(footer.Bytes)
	schema := tableAt(footer, footer.Pos+slot(footer, footerSchema))
	if !lengthsFit(schema, schemaFields, schemaMetadata, &budget) {
		return damaged(path, errors.New("the schema is larger than the footer that holds it"))
	}
	end := listedEnd(footer, data)
	if end > data.Size() {
		return damaged(path, errors.New("the footer lists a batch beyond the end of the file"))
	}
	if messageLength(data, end) > 0 {
		return damaged(path, errors.New("the footer does not list every batch of rows"))
	}
	return nil
}

func readFooter(data *io.SectionReader) (flatbuffers.Table, error) {
	const trailer = int64(4 + len(arrowMagic))
	tail := bytesAt(data, data.Size()-trailer, trailer)
	if !strings.HasSuffix(string(tail), arrowMagic) {
		return flatbuffers.Table{}, errors.New("no footer")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer := bytesAt(data, data.Size()-trailer-size, size)
	if len(footer) < 4 {
		return flatbuffers.Table{}, errors.New("the footer has an impossible size")
	}
	return tableAt(flatbuffers.Table{Bytes: footer}, 0), nil
}

// lengthsFit checks a schema or a field, and all fields within. Each entry
// takes bytes of the footer, so together they cannot outnumber its bytes.
func lengthsFit(t flatbuffers.Table, childSlot, metadataSlot int, budget *int) bool {
	start, children := vector(t, childSlot)
	_, pairs := vector(t, metadataSlot)
	if *budget -= children + pairs; *budget < 0 {
		return false
	}
	for i := range flatbuffers.UOffsetT(children) {
		if !lengthsFit(tableAt(t, start+4*i), fieldChildren, fieldMetadata, budget) {
			return false
		}
	}
	return true
}

// listedEnd returns where the messages that the footer knows of end.
func listedEnd(footer flatbuffers.Table, data *io.SectionReader) int64 {
	const schemaStart, blockSize = 8, 24
	end := schemaStart + 8 + messageLength(data, schemaStart)
	for _, s := range []int{footerDictionaries, footerBatches} {
		start, n := vector(footer, s)
		for i := range flatbuffers.UOffsetT(n) {
			at := start + blockSize*i // offset, metadata length, body length
			end = max(end, footer.GetInt64(at)+int64(footer.GetInt32(at+8))+footer.GetInt64(at+16))
		}
	}
	return end
}

// messageLength returns the metadata length of the message at offset, or 0 if
// none begins there.
func messageLength(data *io.SectionReader, offset int64) int64 {
	prefix := bytesAt(data, offset, 8)
	if !strings.HasPrefix(string(prefix), messageStart) {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(prefix[4:]))
}

// slot returns the offset of field i within t, or 0 if it is absent.
func slot(t flatbuffers.Table, i int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*i)))
}

func tableAt(t flatbuffers.Table, pointer flatbuffers.UOffsetT) flatbuffers.Table {
	return flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(pointer)}
}

func vector(t flatbuffers.Table, i int) (start flatbuffers.UOffsetT, length int) {
	offset := slot(t, i)
	if offset == 0 {
		return 0, 0
	}
	return t.Vector(offset), t.VectorLen(offset)
}

// bytesAt returns n bytes at offset, or nil if the file does not have them.
func bytesAt(data *io.SectionReader, offset, n int64) []byte {
	if offset < 0 || n < 0 || n > data.Size()-offset {
		return nil
	}
	buf := make([]byte, n)
	if read, _ := data.ReadAt(buf, offset); read < len(buf) {
		return nil
	}
	return buf
}
