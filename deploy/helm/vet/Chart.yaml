apiVersion: v2
name: vet
description: Vets third-party MCP servers, and holds them to their approvals
type: application
version: 1.0.0
kubeVersion: ">=1.33.0-0" # for pods in user namespaces
