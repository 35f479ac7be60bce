# A pod that fetches the bundle for its own node's GPU from a registry, with no gfxkiln service. Your program then
# calls gfxkiln.open("/model/bundle").load(). See docs/exports.md.
apiVersion: v1
kind: Pod
metadata:
  name: fetch-for-this-node
spec:
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  tolerations:
    - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
  initContainers:
    - name: fetch
      image: gfxkiln:0.1.0
      # The runtime is that of your program's image.
      args: [fetch, "minilm:prod", --from, "oci://registry.example.com/team/models", --runtime, 3.14.0, -o, /model/bundle]
      env:
        - {name: GFXKILN_HOME, value: /cache}
        - {name: DOCKER_CONFIG, value: /docker}
        - &key
          name: GFXKILN_PUBLIC_KEY
          valueFrom: {configMapKeyRef: {name: gfxkiln-key, key: publicKey}}
      # It must see the GPU to learn its chip. Kubernetes passes an init container's device on to the program.
      resources: &gpu
        limits: {amd.com/gpu: 1}
      securityContext: &confined
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: model, mountPath: /model}
        - {name: cache, mountPath: /cache}
        - {name: login, mountPath: /docker, readOnly: true}
  containers:
    - name: program
      image: registry.example.com/team/program:1
      env: [*key]
      resources: *gpu
      securityContext: *confined
      volumeMounts:
        - {name: model, mountPath: /model, readOnly: true}
  volumes:
    - {name: model, emptyDir: {}}
    - {name: cache, emptyDir: {}}
    - name: login
      secret:
        secretName: registry-login
        items: [{key: .dockerconfigjson, path: config.json}]
