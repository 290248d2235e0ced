package parquetio

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A row group ends with the first rows that take it beyond groupBytes.
const pageRows, groupBytes = 1 << 17, 2 << 20

var physicalTypes = [...]format.Type{
	columnar.Int32: format.Int32, columnar.Int64: format.Int64, columnar.Uint64: format.Int64,
	columnar.Float32: format.Float, columnar.Float64: format.Double,
}

// A writer writes plain values under Snappy, which every reader of Parquet takes.
type writer struct {
	out    *bufio.Writer // keeps its first error
	offset int64
	footer format.FileMetaData
	// plain has each column's values in the rows of the open group.
	plain  [][]byte
	rows   int
	packed []byte
}

func create(file *os.File, tables []columnar.Schema) (columnar.Writer, error) {
	columns := tables[0].Columns
	w := &writer{out: bufio.NewWriterSize(file, 64<<10), plain: make([][]byte, len(columns)), footer: format.FileMetaData{
		Version: 1, CreatedBy: "sagitta",
		Schema: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}},
	}}
	for _, c := range columns {
		element := format.SchemaElement{Name: c.Name, Type: thrift.New(physicalTypes[c.Kind]), RepetitionType: thrift.New(format.Required)}
		if c.Kind == columnar.Uint64 {
			element.ConvertedType = thrift.New(deprecated.Uint64)
		}
		w.footer.Schema = append(w.footer.Schema, element)
	}
	return w, w.write([]byte(magic))
}

func (w *writer) write(data []byte) error {
	w.offset += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

func (w *writer) Append(_, rows int, columns []columnar.Output) error {
	size := 0
	for i, c := range columns {
		plain := w.plain[i]
		for row := range rows {
			switch v := c.At(row); c.Kind {
			case columnar.Int32:
				plain = binary.LittleEndian.AppendUint32(plain, uint32(v))
			case columnar.Float32:
				plain = binary.LittleEndian.AppendUint32(plain, math.Float32bits(float32(math.Float64frombits(v))))
			default:
				plain = binary.LittleEndian.AppendUint64(plain, v)
			}
		}
		w.plain[i], size = plain, size+len(plain)
	}
	if w.rows += rows; size < groupBytes {
		return nil
	}
	return w.endGroup()
}

func (w *writer) endGroup() error {
	group := format.RowGroup{NumRows: int64(w.rows)}
	for i, element := range w.footer.Schema[1:] {
		chunk := format.ColumnMetaData{
			Type: element.Type.V, Encoding: []format.Encoding{format.Plain}, PathInSchema: []string{element.Name},
			Codec: format.Snappy, NumValues: int64(w.rows), DataPageOffset: w.offset,
		}
		if err := w.writePages(&chunk, w.plain[i]); err != nil {
			return err
		}
		group.Columns, w.plain[i] = append(group.Columns, format.ColumnChunk{MetaData: chunk}), w.plain[i][:0]
		group.TotalByteSize += chunk.TotalUncompressedSize
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows, w.rows = w.footer.NumRows+int64(w.rows), 0
	return nil
}

// writePages also adds their sizes to the chunk's. A column with no rows has one empty page.
func (w *writer) writePages(chunk *format.ColumnMetaData, values []byte) error {
	width := len(values) / max(w.rows, 1)
	for first := 0; first < max(w.rows, 1); first += pageRows {
		n := min(pageRows, w.rows-first)
		plain := values[first*width:][:n*width]
		w.packed = s2.EncodeSnappy(w.packed[:cap(w.packed)], plain)
		header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
			Type: format.DataPage, UncompressedPageSize: int32(len(plain)), CompressedPageSize: int32(len(w.packed)),
			CRC: int32(crc32.ChecksumIEEE(w.packed)),
			DataPageHeader: thrift.New(format.DataPageHeader{
				NumValues: int32(n), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			}),
		})
		if err := cmp.Or(err, w.write(header), w.write(w.packed)); err != nil {
			return err
		}
		chunk.TotalUncompressedSize += int64(len(header) + len(plain))
		chunk.TotalCompressedSize += int64(len(header) + len(w.packed))
	}
	return nil
}

func (w *writer) Close() error {
	if w.rows > 0 || w.footer.RowGroups == nil {
		if err := w.endGroup(); err != nil {
			return err
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
	return cmp.Or(err, w.write(footer), w.out.Flush())
}
