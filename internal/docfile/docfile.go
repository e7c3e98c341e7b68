// Package docfile opens files as people save them, and names the ways in which that fails.
// Its messages give the cause and the fix; the caller adds the file's name.
package docfile

import (
	"archive/zip"
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headrace-dev/headrace/internal/fault"
)

// The reasons for which a file cannot be read.
const (
	Encrypted   = "ENCRYPTED"
	Corrupt     = "CORRUPT"
	NoText      = "NO_TEXT"
	Unsupported = "UNSUPPORTED_FORMAT"
	TooLarge    = "TOO_LARGE"
	Ambiguous   = "AMBIGUOUS_TABLE"
)

// MaxUnpacked is the most that the parts of an Office file may add up to.
const MaxUnpacked = 256 << 20

// Text decodes UTF-8, UTF-16 with a byte-order mark, or else Windows-1252.
func Text(data []byte) (string, error) {
	switch {
	case utf8.Valid(data):
		return decoded(bytes.TrimPrefix(data, []byte("\uFEFF")), nil)
	case IsUTF8(data):
		return Decode(data, unicode.UTF8)
	}
	return Decode(data, charmap.Windows1252)
}

// IsUTF8 allows for damage: a stray byte must not turn every accent of a file into two wrong letters.
func IsUTF8(data []byte) bool {
	if utf8.Valid(data) {
		return true
	}
	sound := bytes.ToValidUTF8(data, nil)
	return len(sound)-utf8.RuneCount(sound) > 2*(len(data)-len(sound))
}

// Decode is Text for a file whose encoding is declared. A byte-order mark overrules the declaration.
func Decode(data []byte, declared encoding.Encoding) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), data)
	return decoded(bytes.ToValidUTF8(data, []byte("\uFFFD")), err)
}

func decoded(data []byte, err error) (string, error) {
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", fault.Invalid(Unsupported, "the file is binary, or UTF-16 without a byte-order mark; if it is text, save it as UTF-8")
	}
	return string(data), nil
}

// UnixLines makes every line end "\n".
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// IsCompound reports whether data is in the container of Office 97, which also wraps encrypted files of later versions.
func IsCompound(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"))
}

// Office opens a DOCX or XLSX file without unpacking it. Reading it gives at most MaxUnpacked bytes.
func Office(data []byte) (*zip.Reader, error) {
	if IsCompound(data) {
		if bytes.Contains(data, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k")) {
			return nil, Locked()
		}
		return nil, fault.Invalid(Unsupported, "the file is in a format of Office 97-2003; save it as .docx or .xlsx")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fault.Invalid(Corrupt, "the file is corrupt or cut short: it is not a whole Office document")
	}
	// The zip reader refuses a part that outgrows the size it declares.
	left := uint64(MaxUnpacked)
	for _, part := range archive.File {
		if part.Flags&1 != 0 {
			return nil, Locked()
		}
		if part.UncompressedSize64 > left {
			return nil, fault.Invalid(TooLarge, "the file is too large: it unpacks to more than %d MiB; divide it", MaxUnpacked>>20)
		}
		left -= part.UncompressedSize64
	}
	return archive, nil
}

// Locked is the fault of an encrypted file.
func Locked() error {
	return fault.Invalid(Encrypted, "the file is encrypted; save a copy without the password")
}
