# A policy under which no submitted code shares the host's kernel, and a person sees every server.
# Use it with --policy, or copy it to policy.yaml in $VET_HOME.
schema: vet.policy/v1
always_review: true
sandbox:
  minimum: own-kernel # gVisor, a microVM, WebAssembly, or Docker with a runtime that brings a kernel
  use: auto           # which is then gVisor. Where KVM works, microvm is the stronger wall
gateway:
  quarantine: true
