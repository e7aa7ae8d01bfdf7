# Packages and publishes each new upstream release. Written by `gpack init`.
# It needs a pipeline schedule, a privileged runner, and job tokens that may push.
# Protected variables: GPG_PRIVATE_KEY for a PPA, COPR_CONFIG for COPR.
gpack:
  image: rust:1-trixie
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && ($CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web")
  # Two runs at once could upload the same version twice.
  resource_group: gpack
  timeout: 6h
  variables:
    BRANCH: $CI_COMMIT_BRANCH
  script:
    - set -o pipefail
    - apt-get update
    - apt-get install -y --no-install-recommends bubblewrap dput gpg gpg-agent jq mmdebstrap uidmap
    # Compiling gpack runs other people's build scripts, which have no need of the secrets.
    - env -u COPR_CONFIG -u GPG_PRIVATE_KEY bash .gpack/pipeline install
    - bash .gpack/pipeline update | tee summary.md
    - bash .gpack/pipeline build | tee -a summary.md
    # Before the upload, so that a later run makes the same bytes and knows them for its own.
    - bash .gpack/pipeline commit
    - bash .gpack/pipeline publish | tee -a summary.md
  artifacts:
    when: always
    expose_as: gpack summary
    paths: [summary.md]
