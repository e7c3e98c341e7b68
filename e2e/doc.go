// Package e2e tests the real binary through its public API: gRPC, REST and the command line.
//
// A test runs against two deployments. "embedded" is one server on SQLite. "cluster" has a
// process for each service and two executors, on PostgreSQL and NATS; it is skipped where
// PostgreSQL is not installed. To run one of them:
//
//	go test ./e2e -run '/embedded'
//
// Tests that disturb nothing share a deployment, each in a workspace of its own.
package e2e
