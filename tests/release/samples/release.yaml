name: release
description: What must hold before a release.
runs: 2
benchmarks: [qa, retrieval]
global_config:
  seed: 1
test_overrides:
  qa: {gates: {accuracy: 0.5}}
