# Copy to .github/workflows/models.yml. It expects gfxkiln as a submodule at tools/gfxkiln.
name: models
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          lfs: true
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
          cache: maven
      - id: kiln
        uses: ./tools/gfxkiln/clients/github-action
        with:
          url: ${{ vars.GFXKILN_URL }}
          token: ${{ secrets.GFXKILN_TOKEN }}
          path: models/minilm
          chips: gfx1100,gfx942
          accept: verified
      - run: echo "Built version $VERSION"
        env:
          VERSION: ${{ steps.kiln.outputs.version }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gfxkiln-junit
          path: gfxkiln-junit.xml
