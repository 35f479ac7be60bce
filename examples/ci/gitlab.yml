# Copy to .gitlab-ci.yml. It expects gfxkiln as a submodule at tools/gfxkiln, and the CI/CD variables GFXKILN_URL and
# GFXKILN_TOKEN (masked).
models:
  image: maven:3-eclipse-temurin-17
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables:
        TAG_OPTION: --no-tag
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    MAVEN_OPTS: -Dmaven.repo.local=$CI_PROJECT_DIR/.m2
    MODEL: models/minilm
    CHIPS: gfx1100,gfx942
    TAG_OPTION: ""
  cache:
    paths: [.m2]
  script:
    - ': "${GFXKILN_URL:?Set it to the URL of your gfxkiln service}"'
    - >-
      tools/gfxkiln/gfxkiln build "$MODEL" --chip "$CHIPS" --accept verified ${TAG_OPTION:+"$TAG_OPTION"}
      --label "commit=$CI_COMMIT_SHA" --label "pipeline=$CI_PIPELINE_URL"
      --junit gfxkiln-junit.xml --markdown gfxkiln-summary.md
  artifacts:
    when: always
    paths: [gfxkiln-summary.md]
    reports:
      junit: gfxkiln-junit.xml
