apiVersion: v2
name: headrace
description: A platform that runs AI agent flows for other backends
type: application
version: 0.1.0
appVersion: 0.1.0
# The sleep action of preStop is on by default from 1.30.
kubeVersion: ">=1.30.0-0"
