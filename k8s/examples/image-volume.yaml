# A pod that mounts one chip's bundle as an image volume. Nothing chooses for you here, so the node selector must match
# the tag's chip. Your program checks the files with gfxkiln.open("/model"). See docs/exports.md.
apiVersion: v1
kind: Pod
metadata:
  name: image-volume
spec:
  nodeSelector: {amd.com/gpu.device-id: "744c"}
  tolerations:
    - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
  imagePullSecrets: [{name: registry-login}]
  containers:
    - name: program
      image: registry.example.com/team/program:1
      env:
        - name: GFXKILN_PUBLIC_KEY
          valueFrom: {configMapKeyRef: {name: gfxkiln-key, key: publicKey}}
      resources:
        limits: {amd.com/gpu: 1}
      volumeMounts:
        - {name: model, mountPath: /model}
  volumes:
    - name: model
      image:
        reference: registry.example.com/team/models:minilm--prod--gfx1100--iree3.14.0
        # A revocation changes what the tag points to.
        pullPolicy: Always
