apiVersion: v2
name: gfxkiln
description: Compiles IREE models for each GPU chip, proves them on that chip, and serves them by chip.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
