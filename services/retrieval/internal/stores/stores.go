// Package stores chooses the outside vector store that a connection reaches.
package stores

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/milvus"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/pgvector"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/pinecone"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/qdrant"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const mostPrepared = 4096

// Outside opens stores. The service keeps one, and calls Open for each request.
type Outside struct {
	Egress *egress.Guard
	Limits limits.Limits

	once     sync.Once
	prepared *lru.Cache[string, struct{}]
	channels *qdrant.Channels
	pools    *userdb.Pools
}

// Open returns the store at conn, without reaching it. The collection is as its author wrote it, and may be empty.
func (o *Outside) Open(_ context.Context, conn *connection.Connection, collection string) (vectors.Store, error) {
	o.once.Do(o.start)
	store := &remote.Store{Conn: conn, Collection: collection, Prepared: o.prepared}
	rest := remote.REST{Conn: conn, Egress: o.Egress, ReplyBytes: o.Limits.ReplyBytes}
	switch conn.Type {
	case "qdrant":
		store.Service, store.Backend = qdrant.Service, qdrant.New(o.channels, conn)
	case "postgres":
		store.Service, store.Backend = pgvector.Service, pgvector.Backend{Pools: o.pools, Conn: conn}
	case "pinecone":
		store.Service, store.Backend = pinecone.Service, pinecone.Backend{REST: rest}
	case "milvus":
		store.Service, store.Backend = milvus.Service, milvus.Backend{REST: rest}
	default:
		return nil, fault.Refused("INVALID_CONNECTION",
			"the connection %q has the type %s, which is not a vector store; use qdrant, postgres, pinecone or milvus", conn.Name, conn.Type)
	}
	if err := store.CheckName(); err != nil {
		return nil, err
	}
	return store, nil
}

// Close ends the connections that the stores hold.
func (o *Outside) Close() error {
	o.once.Do(o.start)
	o.channels.Close()
	o.pools.Close()
	return nil
}

func (o *Outside) start() {
	o.prepared = cache.NewLRU[string, struct{}](mostPrepared)
	o.channels = qdrant.NewChannels(o.Egress, o.Limits.ReplyBytes)
	o.pools = userdb.New(o.Egress.DialContext, o.Limits.ReplyBytes)
}
