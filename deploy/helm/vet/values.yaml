# docs/kubernetes.md explains these. What is marked "required" has no default.

image: "" # required: the image of a release, best by its digest
imagePullSecrets: []

url: "" # required: where people reach the service, as in https://vet.example.com

# More keys of vet's configuration file. Those under policy and service are laid over the chart's own.
config:
  policy:
    sandbox:
      minimum: own-kernel
  service: {}

# The company's own certificate authorities, in PEM. Every pod trusts them beside the public ones.
authorities: []

store:
  url: "" # required: s3://BUCKET/PREFIX, or an OCI repository
  endpoint: "" # of a store that is not AWS's own
  region: ""

# Each envSecret names a Secret whose keys all become variables.
service:
  enabled: true
  replicas: 2
  envSecret: vet-service # VET_DATABASE, the store's credentials, and VET_OIDC_SECRET or VET_KEY_PASSPHRASE if needed
  keysSecret: vet-keys # the files of a keys folder
  serviceAccountName: "" # one of your own, for a cloud that gives it the store or a KMS
  storage: {size: 20Gi, className: ""} # for each replica's checkpoint, and its copies of blobs
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {cpu: "2", memory: 2Gi, ephemeral-storage: 4Gi}

worker:
  enabled: true
  replicas: 2 # unless it is scaled
  parallel: 1
  envSecret: vet-worker # VET_DATABASE with the workers' own role, and the store's credentials
  serviceAccountName: "" # as for the service, but never the same: it must not reach the KMS
  scaling:
    enabled: false # needs the metric among Kubernetes' external metrics
    metric: vet_queue_depth
    tasksEach: 2
    maxReplicas: 10
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: "1", memory: 2Gi}
    # A submission has up to three servers of 2 GiB running, beside a scan of up to 4.
    limits: {cpu: "2", memory: 12Gi, ephemeral-storage: 40Gi}

gateway:
  enabled: false
  url: "" # required: where clients reach it, as in https://mcp.example.com
  issuer: "" # required: the OIDC provider at which people sign in
  args: [] # more flags of vet run
  keys: [] # required: the service's public keys, in PEM
  envSecret: vet-gateway # VET_TOKEN, a reader's
  storage: {size: 40Gi, className: ""} # for people's accounts, its own log, and images
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {cpu: "4", memory: 16Gi, ephemeral-storage: 10Gi}

# With no schedule, the service re-scans a day after it last did.
rescan:
  schedule: "" # as in "17 2 * * *"
  envSecret: vet-rescan # VET_TOKEN, an admin's
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {cpu: 500m, memory: 256Mi, ephemeral-storage: 100Mi}

# The profiles of workers and the gateway. One of type Localhost must allow user namespaces and mounts.
sandboxProfiles:
  seccomp: {type: Unconfined}
  appArmor: {type: Unconfined}

# Nothing gets in or out but by these, each a list of a NetworkPolicy's rules.
network:
  ingress: [] # required: to the service and the gateway
  backends: [] # required: from the service and workers, to PostgreSQL and the store
  company: [] # from every pod, to what is inside: the two URLs above, the OIDC provider, mirrors, the collector
  dns:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
  internet:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [{port: 443, protocol: TCP}]

ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecret: vet-tls

monitoring:
  otlpEndpoint: "" # a collector's, or Prometheus's own
  alerts: false # a PrometheusRule
  dashboard: false # a ConfigMap that Grafana's sidecar picks up
