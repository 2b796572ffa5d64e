# The jobs of a catalogue repository. Include this, and set these variables:
#   VET_REGISTRY                     the service's URL, or else
#   VET_HOME                         the state folder on the protected runner that is tagged vet-registry
#   VET_RELEASE, VET_RELEASE_SHA256  a release archive, unless the runners have vet, vet-scan and vet-init in one folder
# The script is the repository's .vet/vet-ci, or else the vet-ci on the PATH.
# A Docker executor needs security_opt = ["seccomp=unconfined", "apparmor=unconfined"] and an unmasked /proc, or privileged = true.
.vet:
  timeout: 2h # which is also how long a job's identity lasts
  variables:
    GIT_DEPTH: "0"
    VET_REPORTS: $CI_PROJECT_DIR/.vet-reports
  artifacts:
    when: always
    paths: [.vet-reports]

# The service knows a job by this token.
.vet-identity:
  id_tokens:
    VET_TOKEN:
      aud: $VET_REGISTRY

vet-check:
  extends: [.vet, .vet-identity]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - rm -rf .vet-reports
    # The script and the policy are the target branch's as it is now, so that a request cannot change how it is checked.
    - git fetch --quiet "${CI_MERGE_REQUEST_PROJECT_URL:-origin}" "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - base=$(git rev-parse FETCH_HEAD)
    - trusted=$(mktemp -d)
    - if git cat-file -e "$base:.vet" 2>/dev/null; then git archive "$base" .vet | tar -x -C "$trusted"; fi
    - PATH=$trusted/.vet:$PATH VET_BASE=$base vet-ci check

# With a service, which vets, signs and re-scans.
vet-submit:
  extends: [.vet, .vet-identity]
  rules:
    - if: $VET_REGISTRY =~ /^http/ && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"
  script:
    - PATH=$PWD/.vet:$PATH VET_BASE=$CI_COMMIT_BEFORE_SHA vet-ci merge

# With no service, these two run where the registry and its key are.
vet-merge:
  extends: .vet
  tags: [vet-registry]
  resource_group: vet-registry
  rules:
    - if: $VET_REGISTRY =~ /^http/
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"
  script:
    - PATH=$PWD/.vet:$PATH VET_BASE=$CI_COMMIT_BEFORE_SHA VET_USER=$GITLAB_USER_LOGIN vet-ci merge

vet-rescan:
  extends: .vet
  tags: [vet-registry]
  resource_group: vet-registry
  timeout: 6h
  rules:
    - if: $VET_REGISTRY =~ /^http/
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "schedule"
  allow_failure:
    exit_codes: [3] # a person must look, which GitLab then shows as a warning
  script:
    - PATH=$PWD/.vet:$PATH VET_USER=nightly vet-ci rescan
