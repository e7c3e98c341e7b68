// Package chart tests the Helm chart against a real API server, and the binary against what the chart renders.
// No pod runs: the tests stand in for the job controller, the kubelet and DNS.
package chart
