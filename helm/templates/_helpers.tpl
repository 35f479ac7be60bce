{{/* The labels that every pod of the release has. */}}
{{- define "gfxkiln.labels" -}}
app.kubernetes.io/name: gfxkiln
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gfxkiln.serverLabels" -}}
{{ include "gfxkiln.labels" . }}
app.kubernetes.io/component: server
{{- end }}

{{- define "gfxkiln.workerLabels" -}}
{{ include "gfxkiln.labels" . }}
app.kubernetes.io/component: worker
{{- end }}

{{- define "gfxkiln.url" -}}
http://{{ .Release.Name }}.{{ .Release.Namespace }}.svc:{{ .Values.server.port }}
{{- end }}

{{/* Takes (list root pool), where pool is a server's or a worker pool's values. */}}
{{- define "gfxkiln.placement" -}}
{{- $root := index . 0 }}
{{- $pool := index . 1 -}}
automountServiceAccountToken: false
{{- /* A Service called gfxkiln would otherwise put GFXKILN_PORT=tcp://… in every pod's environment. */}}
enableServiceLinks: false
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $pool.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $pool.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "gfxkiln.user" -}}
runAsNonRoot: true
runAsUser: 10001
runAsGroup: 10001
fsGroup: 10001
{{- end }}

{{- define "gfxkiln.noPrivileges" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* Environment entries from a dictionary, without those that are empty. */}}
{{- define "gfxkiln.env" -}}
{{- range $name, $value := . }}
{{- if $value }}
- {name: {{ $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}
{{- end }}
