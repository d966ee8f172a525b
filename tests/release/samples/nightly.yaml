name: nightly
category: quality
description: The questions of each night.
base: qa
config:
  gold: gold.jsonl
  gates: {accuracy: 0.5}
