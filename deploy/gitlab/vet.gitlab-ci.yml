# Include this from a project that merge requests cannot edit. Both jobs need vet, vet-scan and vet-ci on the PATH.
# A Docker executor needs security_opt = ["seccomp=unconfined", "apparmor=unconfined"] and an unmasked /proc, or privileged = true.
.vet:
  variables:
    GIT_DEPTH: "0"
    VET_REPORTS: $CI_PROJECT_DIR/.vet-reports
  artifacts:
    when: always
    paths: [.vet-reports]

vet-check:
  extends: .vet
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - rm -rf .vet-reports
    # The target branch as it is now, since the request's own base may have an older policy.
    - git fetch --quiet "${CI_MERGE_REQUEST_PROJECT_URL:-origin}" "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - VET_BASE=$(git rev-parse FETCH_HEAD) vet-ci check

vet-merge:
  extends: .vet
  tags: [vet-registry] # a protected runner, on which VET_HOME is set
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"
  script:
    - VET_BASE=$CI_COMMIT_BEFORE_SHA VET_USER=$GITLAB_USER_LOGIN vet-ci merge
