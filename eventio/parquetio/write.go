package parquetio

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

const pageRows = 1 << 17

var physicalTypes = [...]format.Type{
	columnar.Int32: format.Int32, columnar.Int64: format.Int64, columnar.Uint64: format.Int64,
	columnar.Float32: format.Float, columnar.Float64: format.Double,
}

// fileOf writes one row group of plain values under Snappy, which every reader of Parquet takes.
func fileOf(path, _ string, rows int, columns []columnar.Output) atomicfile.File {
	return atomicfile.File{Path: path, Fill: func(w *bufio.Writer) error {
		footer := format.FileMetaData{
			Version: 1, NumRows: int64(rows), CreatedBy: "sagitta",
			Schema: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}},
		}
		group := format.RowGroup{NumRows: int64(rows)}
		out := []byte(magic)
		for _, c := range columns {
			element := format.SchemaElement{Name: c.Name, Type: thrift.New(physicalTypes[c.Kind]), RepetitionType: thrift.New(format.Required)}
			if c.Kind == columnar.Uint64 {
				element.ConvertedType = thrift.New(deprecated.Uint64)
			}
			chunk := format.ColumnMetaData{
				Type: element.Type.V, Encoding: []format.Encoding{format.Plain}, PathInSchema: []string{c.Name},
				Codec: format.Snappy, NumValues: int64(rows), DataPageOffset: int64(len(out)),
			}
			var err error
			if out, err = appendPages(out, &chunk, c); err != nil {
				return err
			}
			footer.Schema = append(footer.Schema, element)
			group.Columns = append(group.Columns, format.ColumnChunk{MetaData: chunk})
			group.TotalByteSize += chunk.TotalUncompressedSize
		}
		footer.RowGroups = []format.RowGroup{group}
		encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
		if err != nil {
			return err
		}
		out = binary.LittleEndian.AppendUint32(append(out, encoded...), uint32(len(encoded)))
		_, err = w.Write(append(out, magic...))
		return err
	}}
}

// appendPages also adds their sizes to the chunk's. A column with no rows has one empty page.
func appendPages(out []byte, chunk *format.ColumnMetaData, c columnar.Output) ([]byte, error) {
	var plain, packed []byte
	for first, rows := 0, int(chunk.NumValues); first < max(rows, 1); first += pageRows {
		n := min(pageRows, rows-first)
		plain = plain[:0]
		for row := range n {
			switch v := c.At(first + row); c.Kind {
			case columnar.Int32:
				plain = binary.LittleEndian.AppendUint32(plain, uint32(v))
			case columnar.Float32:
				plain = binary.LittleEndian.AppendUint32(plain, math.Float32bits(float32(math.Float64frombits(v))))
			default:
				plain = binary.LittleEndian.AppendUint64(plain, v)
			}
		}
		packed = s2.EncodeSnappy(packed[:cap(packed)], plain)
		header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
			Type: format.DataPage, UncompressedPageSize: int32(len(plain)), CompressedPageSize: int32(len(packed)),
			CRC: int32(crc32.ChecksumIEEE(packed)),
			DataPageHeader: thrift.New(format.DataPageHeader{
				NumValues: int32(n), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			}),
		})
		if err != nil {
			return nil, err
		}
		out = append(append(out, header...), packed...)
		chunk.TotalUncompressedSize += int64(len(header) + len(plain))
		chunk.TotalCompressedSize += int64(len(header) + len(packed))
	}
	return out, nil
}
