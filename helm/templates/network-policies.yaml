{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-server
  labels: {{- include "gfxkiln.serverLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "gfxkiln.serverLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: {{ .Values.server.port }}
      from:
        - podSelector:
            matchLabels: {{- include "gfxkiln.workerLabels" . | nindent 14 }}
        {{- with .Values.networkPolicy.serverIngress }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- with .Values.networkPolicy.serverEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-workers
  labels: {{- include "gfxkiln.workerLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "gfxkiln.workerLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports:
        - port: {{ .Values.server.port }}
      to:
        - podSelector:
            matchLabels: {{- include "gfxkiln.serverLabels" . | nindent 14 }}
    {{- with .Values.networkPolicy.workerEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
