name: gfxkiln build
description: Builds a model on a gfxkiln service, and fails unless every target reaches the accepted level.
inputs:
  url:
    description: The service's URL. A runner's own service would be gone with the job, so there is no default.
    required: true
  token:
    description: A token with the build role.
    required: true
  path:
    description: A gfxkiln.yaml, a folder with one, or a model file.
    default: .
  chips:
    description: The chips, with commas between them, in place of the spec's.
  accept:
    description: inspected, loaded or verified.
    default: loaded
  tag:
    description: The tag to move in place of latest. A pull request moves none unless this is set.
  timeout:
    description: How long to wait, such as 30m.
    default: 2h
  junit:
    description: Where to write JUnit XML.
    default: gfxkiln-junit.xml
  arguments:
    description: More arguments for gfxkiln build, one on each line.
  command:
    description: An installed gfxkiln. By default the one beside this action is built, which needs JDK 17 and Maven.
outputs:
  id:
    description: The build's id.
    value: ${{ steps.build.outputs.id }}
  version:
    description: The model's version.
    value: ${{ steps.build.outputs.version }}
runs:
  using: composite
  steps:
    - id: build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/build.sh"
      # Inputs go through the environment, so that no branch name or title is ever read as shell code.
      env:
        GFXKILN_URL: ${{ inputs.url }}
        GFXKILN_TOKEN: ${{ inputs.token }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_CHIPS: ${{ inputs.chips }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_COMMAND: ${{ inputs.command }}
