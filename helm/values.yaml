# Built from deploy/Containerfile and deploy/Containerfile.rocm. The tag defaults to the chart's appVersion.
image:
  repository: gfxkiln
  rocmRepository: gfxkiln-rocm
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you create. Its keys are admin-token, worker-token, db-password and signing-key.pem; s3-access-key and
# s3-secret-key, unless the servers have an AWS role; and kafka.properties and ca.crt where the settings below ask for them.
secret: gfxkiln

# The Secret has ca.crt, the authority that signed your services' certificates. Every pod gets it as /etc/gfxkiln/ca.crt
# and trusts it for HTTPS. Name that path as sslrootcert in postgres.url and as ssl.truststore.location in kafka.properties.
privateAuthority: false

# For the HTTP and HTTPS requests of servers and workers. Add the proxy to networkPolicy.workerEgress.
proxy:
  url: ""  # http://proxy:3128
  urlKey: ""  # In place of url, a key of the Secret: for a URL with a password in it.
  noProxy: []  # Hosts, domains and networks to reach directly. Names that end in .svc need not be listed.
  inspectsTls: false  # Its authority is in the Secret's ca.crt, which pip then trusts in place of the public ones.

# The servers' ServiceAccount, for an AWS role. With annotations the chart makes it. With only a name, it is yours.
serviceAccount:
  name: ""
  annotations: {}  # {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/gfxkiln"}

# A ConfigMap that every pod gets as /etc/gfxkiln-data, for files that `env` names, such as GFXKILN_CHIPS_FILE.
configMap: ""

postgres:
  url: ""  # jdbc:postgresql://db:5432/gfxkiln?sslmode=verify-full&sslrootcert=/etc/gfxkiln/ca.crt
  user: gfxkiln

s3:
  endpoint: ""  # https://s3:9000, or https://s3.eu-west-1.amazonaws.com
  publicEndpoint: ""  # Where clients reach the store. With it, large downloads bypass the servers.
  bucket: gfxkiln
  region: ""  # By default the endpoint's, or else the bucket's.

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
  registryLogins: false  # The Secret has config.json, a Docker configuration with which mirrors log in.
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
  sandbox: true  # With false there is no user namespace, and a worker starts even on a node that lacks Landlock.
  userNamespace: true  # Gives the pod what bubblewrap needs. With false, tools run under Landlock.
  drainSeconds: 1800
  scratch: 100Gi
  args: []
  env: {}
  nodeSelector: {}
  tolerations: []
  supplementalGroups: []

# Compiles for every chip, and validates on the CPU.
compile:
  # Export PyTorch models too. Each pod then downloads about 3 GB of packages for its first export.
  export: false
  replicas: 2
  minReplicas: 1
  maxReplicas: 16
  resources:
    requests: {cpu: "4", memory: 16Gi}
    limits: {memory: 16Gi}

# What every GPU pool adds to `workers`.
gpu:
  # A node's devices belong to its root and its render group, and a user namespace hides both.
  userNamespace: false
  # The pod opens them as uid 0, with no capability. It runs as 10001 if you give the render group's id in
  # supplementalGroups, or say that the devices are open to that user:
  # runAsUser: 10001
  tolerations:
    - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
  resources:
    requests: {cpu: "1", memory: 16Gi}
    limits: {memory: 16Gi, amd.com/gpu: 1}

# A pool for each chip, which validates and does not compile. Each needs a nodeSelector, such as the PCI id that
# AMD's node labeller sets. Quote it, since YAML takes 7448 and 73e3 for numbers.
pools: {}
#  gfx942:
#    nodeSelector: {amd.com/gpu.device-id: "74a1"}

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
  annotations: {}  # Let the controller take bodies of 16 MiB or more, and pass on server-sent events.

networkPolicy:
  enabled: true
  # Peers that may reach the servers besides this release's workers: the ingress controller, Prometheus, KEDA.
  serverIngress:
    - namespaceSelector: {}
  # Servers reach PostgreSQL, S3, Kafka, webhooks, a Python package index, and AWS's credentials. Narrow this to yours.
  serverEgress:
    - {}
  # Workers reach DNS, the servers and these. Add s3.publicEndpoint if it is set, and a package index to import ONNX.
  workerEgress: []
