package gateway

import (
	"io"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/apijson"
)

// marshaler gives grpc-gateway the API's JSON form, whatever a request's Content-Type and Accept say.
type marshaler struct{}

func (marshaler) ContentType(any) string { return wire.JSONType }

// Marshal ends the reply with a newline, for terminals.
func (marshaler) Marshal(v any) ([]byte, error) {
	data, err := apijson.Marshal(v.(proto.Message))
	return append(data, '\n'), err
}

func (marshaler) Unmarshal(data []byte, v any) error {
	return apijson.Unmarshal(data, v.(proto.Message))
}

func (m marshaler) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(v any) error {
		if body, ok := r.(*wholeBody); ok {
			return m.Unmarshal(body.Next(body.Len()), v)
		}
		return nil // admit has read every body that is not empty.
	})
}

func (m marshaler) NewEncoder(w io.Writer) runtime.Encoder {
	return runtime.EncoderFunc(func(v any) error {
		data, err := m.Marshal(v)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	})
}
