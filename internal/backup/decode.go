package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/klauspost/compress/s2"
)

// ErrDamaged says that an archive is not as it was written.
var ErrDamaged = errors.New("the archive is damaged or cut short")

// decoder reads an archive. After its first error, which it keeps, every read gives zero.
type decoder struct {
	stream *bufio.Reader
	sum    hash.Hash
	one    [1]byte
	err    error
}

func newDecoder(from io.Reader) (*decoder, error) {
	buffered := bufio.NewReader(from)
	line, err := buffered.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	number, ours := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), magic)
	version, err := strconv.Atoi(number)
	switch {
	case !ours || err != nil || version < 1:
		return nil, errors.New("this is not an archive from 'headrace backup'; if it has been compressed or encrypted since, undo that first")
	case version > format:
		return nil, fmt.Errorf("the archive has format %d, and this release reads only up to %d; use a later release of Headrace", version, format)
	}
	return &decoder{stream: bufio.NewReader(s2.NewReader(buffered)), sum: sha256.New()}, nil
}

func (d *decoder) fail(cause error) {
	if errors.Is(cause, io.EOF) {
		cause = io.ErrUnexpectedEOF
	}
	if d.err == nil && cause != nil {
		d.err = fmt.Errorf("%w (%s)", ErrDamaged, cause.Error()) // Wrapped, an early end would pass for a lost connection.
	}
}

func (d *decoder) fill(data []byte) {
	if d.err == nil {
		_, err := io.ReadFull(d.stream, data)
		d.fail(err)
		d.sum.Write(data)
	}
	if d.err != nil {
		clear(data)
	}
}

// ReadByte implements io.ByteReader.
func (d *decoder) ReadByte() (byte, error) {
	d.fill(d.one[:])
	return d.one[0], d.err
}

func (d *decoder) more() bool {
	mark, _ := d.ReadByte()
	return mark == more
}

func (d *decoder) number() uint64 {
	n, err := binary.ReadUvarint(d)
	d.fail(err)
	return n
}

// sized takes memory only as the bytes arrive, so a false length costs little.
func (d *decoder) sized() []byte {
	size, data := d.number(), []byte{}
	if size > largestValue {
		d.fail(errors.New("a value is too long"))
	}
	for d.err == nil && uint64(len(data)) < size {
		have := len(data)
		data = append(data, make([]byte, min(int(size)-have, pieceBytes))...)
		d.fill(data[have:])
	}
	return data
}

// row returns nil at the end of a table.
func (d *decoder) row(columns int) ([]any, error) {
	if !d.more() {
		return nil, d.err
	}
	values := make([]any, columns)
	for i := range values {
		switch kind, _ := d.ReadByte(); kind {
		case typeNull:
		case typeFalse, typeTrue:
			values[i] = kind == typeTrue
		case typeInteger:
			n, err := binary.ReadVarint(d)
			d.fail(err)
			values[i] = n
		case typeFloat:
			values[i] = math.Float64frombits(d.number())
		case typeText:
			values[i] = string(d.sized())
		case typeBytes:
			values[i] = d.sized()
		default:
			d.fail(errors.New("a value has an unknown type"))
		}
	}
	return values, d.err
}

// blobReader is the content of the blob at which its decoder stands.
type blobReader struct {
	decoder *decoder
	piece   []byte
	size    int64
	ended   bool
}

func (b *blobReader) Read(p []byte) (int, error) {
	if len(b.piece) == 0 && !b.ended {
		b.piece = b.decoder.sized()
		b.size, b.ended = b.size+int64(len(b.piece)), len(b.piece) == 0
	}
	if b.decoder.err != nil {
		return 0, b.decoder.err
	} else if b.ended {
		return 0, io.EOF
	}
	n := copy(p, b.piece)
	b.piece = b.piece[n:]
	return n, nil
}

// close checks that all that has been read is what was written, and that nothing follows.
func (d *decoder) close() error {
	want, got := d.sum.Sum(nil), make([]byte, sha256.Size)
	if d.fill(got); !bytes.Equal(got, want) {
		d.fail(errors.New("its checksum is wrong"))
	}
	if _, err := d.stream.ReadByte(); !errors.Is(err, io.EOF) {
		d.fail(errors.New("something follows its end"))
	}
	return d.err
}
