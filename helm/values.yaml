# Built from deploy/Containerfile and deploy/Containerfile.rocm. The tag defaults to the chart's appVersion.
image:
  repository: gfxkiln
  rocmRepository: gfxkiln-rocm
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you create. Its keys are admin-token, worker-token, db-password, s3-access-key, s3-secret-key and
# signing-key.pem; and kafka.properties and ca.crt where the settings below ask for them.
secret: gfxkiln

# The Secret has ca.crt, the authority that signed your services' certificates. Servers get it as /etc/gfxkiln/ca.crt
# and trust it for S3. Name that path as sslrootcert in postgres.url and as ssl.truststore.location in kafka.properties.
privateAuthority: false

# A ConfigMap that every pod gets as /etc/gfxkiln-data, for files that `env` names, such as GFXKILN_CHIPS_FILE.
configMap: ""

postgres:
  url: ""  # jdbc:postgresql://db:5432/gfxkiln?sslmode=verify-full&sslrootcert=/etc/gfxkiln/ca.crt
  user: gfxkiln

s3:
  endpoint: ""  # https://minio:9000
  publicEndpoint: ""  # Where clients reach the store. With it, large downloads bypass the servers.
  bucket: gfxkiln
  region: us-east-1

kafka:
  bootstrap: ""  # kafka-0:9093,kafka-1:9093
  properties: false  # The Secret has kafka.properties, with the client's TLS and SASL settings.
  eventsTopic: gfxkiln.events
  requestsTopic: ""  # Whoever can write to this topic can build. Dead letters go to <requestsTopic>.dead.

server:
  replicas: 2
  port: 8080
  anonymousRead: false
  signingKeys: [signing-key.pem]  # Keys of the Secret; two while rotating.
  scratch: 80Gi  # Toolchains, and each upload until its digest is checked.
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 2Gi}
  env: {}
  nodeSelector: {}
  tolerations: []

# What every pool of workers starts from.
workers:
  replicas: 1
  # Used with keda.enabled, in place of replicas.
  minReplicas: 0
  maxReplicas: 4
  tasksPerReplica: 4
  tokenKey: worker-token  # A key of the Secret. Give each GPU pool a token that is trusted for its chip alone.
  sandbox: true  # Bubblewrap needs user namespaces in the pod. With false, tools run under Landlock if the node has it.
  drainSeconds: 1800
  scratch: 100Gi
  args: []
  env: {}
  nodeSelector: {}
  tolerations: []
  supplementalGroups: []  # The nodes' render and video groups, where /dev/kfd is not open to all.

# Compiles for every chip, and validates on the CPU.
compile:
  replicas: 2
  minReplicas: 1
  maxReplicas: 16
  resources:
    requests: {cpu: "4", memory: 16Gi}
    limits: {memory: 16Gi}

# What every GPU pool adds to `workers`.
gpu:
  tolerations:
    - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
  resources:
    requests: {cpu: "1", memory: 16Gi}
    limits: {memory: 16Gi, amd.com/gpu: 1}

# A pool for each chip, which validates and does not compile. Each needs a nodeSelector.
pools: {}
#  gfx942:
#    nodeSelector: {amd.com/gpu.device-id: 74a1}

keda:
  enabled: false

serviceMonitor:
  enabled: false
  labels: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}  # Lift the controller's limit on body size and turn off its buffering.

networkPolicy:
  enabled: true
  # Peers that may reach the servers besides this release's workers: the ingress controller, Prometheus, KEDA.
  serverIngress:
    - namespaceSelector: {}
  # Servers reach PostgreSQL, S3, Kafka, webhooks and a Python package index. Narrow this to yours.
  serverEgress:
    - {}
  # Workers reach DNS, the servers and these. Add s3.publicEndpoint if it is set, and a package index to import ONNX.
  workerEgress: []
