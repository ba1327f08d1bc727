package table

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"reflect"

	"go-hep.org/x/hep/groot/rbytes"
	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"
)

// These checks cover damage that go-hep would miss, or meet beyond the reach of
// recover: in an allocation too large for the machine, or in a goroutine.

// bufferAt reads up to n bytes of ROOT's big-endian fields.
func bufferAt(data *io.SectionReader, offset, n int64) *rbytes.RBuffer {
	buf := make([]byte, n)
	copy(buf, bytesAt(data, offset, min(n, data.Size()-offset)))
	return rbytes.NewRBuffer(buf, nil, 0, nil)
}

// readSeek reads a file offset, which is wider in files over 2 GB.
func readSeek(r *rbytes.RBuffer, wide bool) int64 {
	if wide {
		return r.ReadI64()
	}
	return int64(r.ReadI32())
}

// checkROOTHeader follows the file's header to its top directory.
func checkROOTHeader(data *io.SectionReader) error {
	if string(bytesAt(data, 0, 4)) != "root" {
		return errors.New("no ROOT signature")
	}
	r := bufferAt(data, 4, 40)
	wide := r.ReadI32() >= 1_000_000 // the version
	begin, end := int64(r.ReadI32()), readSeek(r, wide)
	if end > data.Size() {
		return fmt.Errorf("it has %d of its %d bytes", data.Size(), end)
	}
	readSeek(r, wide) // The list of free space: its place, size and length.
	r.ReadI64()
	top := begin + int64(r.ReadI32())
	r.SetPos(r.Pos() + 5) // The width of offsets, and the compression.
	if classes := readSeek(r, wide); classes > 0 {
		if err := checkRecord(data, classes); err != nil {
			return fmt.Errorf("its class descriptions: %w", err)
		}
	}
	return checkDirectory(data, top)
}

// checkRecord verifies the compressed object whose key is at offset.
func checkRecord(data *io.SectionReader, offset int64) error {
	record := bytesAt(data, offset, int64(bufferAt(data, offset, 4).ReadI32()))
	if len(record) == 0 {
		return errors.New("it lies outside the file")
	}
	var key riofs.Key
	if err := key.UnmarshalROOT(rbytes.NewRBuffer(record, nil, 0, nil)); err != nil {
		return err
	}
	_, _, err := unzlib(record[key.KeyLen():], int(key.ObjLen()))
	return err
}

// unzlib unpacks size bytes of payload if it has ROOT's usual compression.
// go-hep stops short of the checksum, and so returns damaged numbers as good.
func unzlib(payload []byte, size int) (_ []byte, isZlib bool, err error) {
	const header = 9 // "ZL", a method, and the packed and unpacked sizes
	if len(payload) == size || !bytes.HasPrefix(payload, []byte("ZL")) {
		return nil, false, nil
	}
	var out bytes.Buffer
	for out.Len() < size {
		packed, unpacked := uint24(payload[3:]), uint24(payload[6:])
		r, err := zlib.NewReader(bytes.NewReader(payload[header:][:packed]))
		if err != nil {
			return nil, true, err
		}
		out.Grow(unpacked + bytes.MinRead)
		n, err := out.ReadFrom(io.LimitReader(r, int64(unpacked)+1))
		if err != nil {
			return nil, true, err
		}
		if n != int64(unpacked) || out.Len() > size {
			return nil, true, errors.New("it unpacks to the wrong size")
		}
		payload = payload[header+packed:]
	}
	return out.Bytes(), true, nil
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

// checkDirectory bounds the number of keys in the directory at offset.
func checkDirectory(data *io.SectionReader, offset int64) error {
	r := bufferAt(data, offset, 42)
	wide := r.ReadI16() > 1000 // the version
	r.SetPos(r.Pos() + 16)     // Two dates and two sizes.
	readSeek(r, wide)          // The directory and its parent.
	readSeek(r, wide)
	keys := readSeek(r, wide)
	if keys <= 0 {
		return nil
	}
	// The count follows the header of the list, whose length is at byte 14.
	const smallestKey = 26
	header := int64(bufferAt(data, keys+14, 2).ReadI16())
	if n := int64(bufferAt(data, keys+header, 4).ReadI32()); n < 0 || n > data.Size()/smallestKey {
		return fmt.Errorf("a directory claims %d objects", n)
	}
	return nil
}

// checkBaskets unpacks each basket of a branch once, here, before go-hep does
// so in a goroutine of its own. It exports no list of them, hence reflection.
func (f *rootFile) checkBaskets(b rtree.Branch) error {
	branch := reflect.ValueOf(b).Elem()
	seeks, sizes, firsts := branch.FieldByName("basketSeek"), branch.FieldByName("basketBytes"), branch.FieldByName("basketEntry")
	hasOffsets := branch.FieldByName("entryOffsetLen").Int() > 0
	for i := range seeks.Len() {
		seek := seeks.Index(i).Int()
		if seek == 0 && sizes.Index(i).Int() == 0 {
			continue // Unused, or kept within the tree.
		}
		raw := bytesAt(f.data, seek, sizes.Index(i).Int())
		entries, err := f.unpackBasket(raw, seek, hasOffsets)
		if err == nil && i+1 < firsts.Len() && firsts.Index(i+1).Int()-firsts.Index(i).Int() != entries {
			err = errors.New("it disagrees with the tree on the number of entries")
		}
		if err != nil {
			return damaged(f.path, fmt.Errorf("basket %d of branch %q: %w", i, b.Name(), err))
		}
	}
	return nil
}

// unpackBasket returns the number of entries in the basket found at seek.
func (f *rootFile) unpackBasket(raw []byte, seek int64, hasOffsets bool) (entries int64, err error) {
	if len(raw) == 0 {
		return 0, errors.New("it lies outside the file")
	}
	var key riofs.Key
	var basket rtree.Basket
	if err := errors.Join(key.UnmarshalROOT(rbytes.NewRBuffer(raw, nil, 0, f.file)), basket.UnmarshalROOT(rbytes.NewRBuffer(raw, nil, 0, f.file))); err != nil {
		return 0, err
	}
	header := reflect.ValueOf(&basket).Elem()
	entries, last := header.FieldByName("nevbuf").Int(), header.FieldByName("last").Int()-int64(key.KeyLen())
	size := int64(key.ObjLen())
	if key.SeekKey() != seek || int(key.Nbytes()) != len(raw) || last > size ||
		!hasOffsets && entries*header.FieldByName("nevsize").Int() != size {
		return 0, errors.New("its sizes are inconsistent")
	}
	content, isZlib, err := unzlib(raw[key.KeyLen():], int(size))
	if !isZlib {
		key.SetFile(f.file)
		content, err = key.Bytes()
	}
	if err != nil {
		return 0, err
	}
	if hasOffsets {
		n := int64(rbytes.NewRBuffer(content[last:], nil, 0, nil).ReadI32())
		if n < 0 || 4*(n+1) > size-last {
			return 0, errors.New("its offsets are inconsistent")
		}
	}
	return entries, nil
}
