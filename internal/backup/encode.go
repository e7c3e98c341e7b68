package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"

	"github.com/klauspost/compress/s2"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// encoder writes an archive. Its buffer keeps the first error, and gives it to every later write.
type encoder struct {
	buffer  *bufio.Writer
	stream  *s2.Writer
	sum     hash.Hash
	scratch []byte
}

func newEncoder(to io.Writer) (*encoder, error) {
	e := &encoder{stream: s2.NewWriter(to, s2.WriterConcurrency(1)), sum: sha256.New()}
	e.buffer = bufio.NewWriterSize(io.MultiWriter(e.stream, e.sum), pieceBytes)
	_, err := fmt.Fprintf(to, "%s%d\n", magic, format)
	return e, err
}

func appendSized[T string | []byte](to []byte, data T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(data))), data...)
}

func (e *encoder) write(data []byte) error {
	e.scratch = data[:0]
	_, err := e.buffer.Write(data)
	return err
}

func (e *encoder) sized(data []byte) error { return e.write(appendSized(e.scratch, data)) }

// row goes by the declared types, since SQLite keeps a boolean as a number, and text or bytes as they were given.
func (e *encoder) row(columns []sqldb.TableColumn, values []any) error {
	out := e.scratch
	out = append(out, more)
	for i, v := range values {
		declared := columns[i].Type
		if n, ok := v.(int64); ok && declared == "BOOLEAN" {
			v = n != 0
		}
		sized := typeText
		if declared == "BYTEA" {
			sized = typeBytes
		}
		switch v := v.(type) {
		case nil:
			out = append(out, typeNull)
		case bool:
			if out = append(out, typeFalse); v {
				out[len(out)-1] = typeTrue
			}
		case int32:
			out = binary.AppendVarint(append(out, typeInteger), int64(v))
		case int64:
			out = binary.AppendVarint(append(out, typeInteger), v)
		case float64:
			out = binary.AppendUvarint(append(out, typeFloat), math.Float64bits(v))
		case string:
			out = appendSized(append(out, sized), v)
		case []byte:
			out = appendSized(append(out, sized), v)
		default:
			return fmt.Errorf("an archive has no type for the column %s, which is %s", columns[i].Name, declared)
		}
	}
	return e.write(out)
}

// Write adds a piece of a blob.
func (e *encoder) Write(piece []byte) (int, error) {
	if len(piece) == 0 {
		return 0, nil
	}
	return len(piece), e.sized(piece)
}

func (e *encoder) blob(key string, content io.Reader) (int64, error) {
	if err := e.write(appendSized(append(e.scratch, more), key)); err != nil {
		return 0, err
	}
	size, err := io.Copy(e, content)
	if err != nil {
		return 0, err
	}
	return size, e.sized(nil)
}

func (e *encoder) close() error {
	if err := e.buffer.Flush(); err != nil {
		return err
	}
	_, err := e.stream.Write(e.sum.Sum(nil))
	return errors.Join(err, e.stream.Close())
}
