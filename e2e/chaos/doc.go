// Package chaos tests that runs survive the faults of a deployment with two replicas of every service.
// docs/failures.md describes the method.
package chaos
